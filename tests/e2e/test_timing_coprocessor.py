"""Cycle counts of soc-coproc, derived from docs/coprocessor-hardware.md."""
import pytest

from hand_threads import COPY_IN, WRITABLE, launch, on_soc
from microbenchmark import cycles_per_trip, repeat
from tools import spmtcc

# The main processor. Its loop's own add and branch take a cycle each.
MAIN = [
    (repeat(6, "addi a{r}, a{r}, 1"), {}, 6),
    (repeat(6, "addi a{r}, a{r}, 1"), dict(core__issue_width=2), 3),
    (repeat(6, "addi a{r}, a{r}, 1"), dict(core__bundled="true"), 6 + 1),  # a separate compare
    ("li a1, 10;" + repeat(4, "mul a{r}, a1, s9"), {}, 5),
    (repeat(4, "mul a0, a0, s9"), {}, 4 * 3 - 2),
    ("fld f0, 0(s10); fsd f0, 8(s10)", {}, 2),
    (repeat(8, "fcvt.d.l f{r}, s9"), {}, 8),
    ("fcvt.d.l f0, a0; fcvt.l.d a0, f0", {}, 2 * (4 + 5) - 2),
    # 14 KB of RISC-V code stay in a 16 KB cache, where their bundles would not.
    (".option norvc; .rept 3500; xor a0, a1, a2; .endr", {}, 3500 + 1),  # and a far jump
]


@pytest.mark.parametrize("body, settings, cycles", MAIN, ids=range(len(MAIN)))
def test_the_main_processor_issues_one_risc_instruction_a_cycle(tmp_path, body, settings, cycles):
    assert cycles_per_trip(tmp_path, body, flags=["--config=soc-coproc"], **settings) == cycles + 2


LOADS = repeat(8, "ld s{r}, 0(x0)")
STORES = repeat(8, "sd x0, 0(x0)")
# The loop's own add, compare and branch take three more slots, and two cycles by themselves.
THREADS = [
    (repeat(21, "li t0, 1"), {}, 24 // 6),
    (repeat(21, "li t0, 1"), dict(coproc__issue_width=3), 24 // 3),
    (repeat(22, "li t0, 1"), dict(coproc__memory_ports=1), 24 // 3),
    (repeat(23, "li t0, 1"), dict(coproc__integer_ports=1, coproc__memory_ports=2), 25 // 3 + 1),
    (LOADS, {}, 4),
    (LOADS, dict(coproc__load_ports=1), 8),
    (STORES, {}, 4),
    (STORES, dict(coproc__store_ports=1), 8),
    (repeat(8, "slli s{r}, t1, 9"), {}, 8),
    (repeat(8, "slli s{r}, t1, 9"), dict(coproc__shift_ports=2), 4),
    (repeat(8, "mul s{r}, t1, t2"), {}, 4),
    (repeat(8, "mul s{r}, t1, t2"), dict(coproc__float_ports=1), 8),
    (repeat(12, "fmv.d.x f{i}, t1"), {}, 12),
    (repeat(12, "fmv.d.x f{i}, t1"), dict(coproc__transfer_ports=2), 6),
    (repeat(4, "mul t0, t0, t1"), {}, 4 * 3),
    (repeat(4, "ld t0, 0(t0)"), {}, 4 * 2),  # one more, as the value is an address
    (repeat(4, "ld t0, 0(t0)"), dict(coproc__local_latency=3), 4 * 4),
    ("fld f0, 0(x0); fsd f0, 0(x0); fld f0, 0(x0); fsd f0, 0(x0)", {}, 3),
    # The loads of the second chain do not wait behind those of the first.
    (repeat(4, "ld t0, 0(t0)") + "\n" + repeat(4, "ld t1, 0(t1)"), {}, 4 * 2),
    # But a load waits behind a store, and that behind the load before it.
    ("ld t0, 0(x0); ld t0, 0(t0); sd x0, 0(x0); ld t1, 0(x0); ld t1, 0(t1)", {}, 5),
    # Three guards are six slots, or else a block each.
    (repeat(3, "beqz t1, 2f; abort t1; 2:"), {}, 2),
    (repeat(3, "beqz t1, 2f; abort t1; 2:"), dict(coproc__predication_limit=0), 3 + 2),
    # Two branches end a block together.
    (repeat(2, "bnez t1, thread_end"), {}, 1 + 2),
    (repeat(2, "bnez t1, thread_end"), dict(coproc__branch_ports=1), 2 + 2),
]


@pytest.mark.parametrize("body, settings, cycles", THREADS, ids=range(len(THREADS)))
def test_a_thread_is_bundled_for_the_coprocessors_own_ports(tmp_path, body, settings, cycles):
    short, long = (
        launch(tmp_path, f"sd x0, 0(x0); j 1f; 1: {body}\n addi a0, a0, -1; bnez a0, 1b",
               setup=f"li a0, {trips}", registers="1, 0, 0, 0", settings=settings)
        for trips in (100, 200))
    assert (short.cause, long.cause) == (None, None)
    assert long.coproc["execution_cycles"] - short.coproc["execution_cycles"] == 100 * cycles


def copy_cycles(folder, thread, segments, **parts):
    """Of a second launch, for which the code is resident and the data is in L3."""
    once, twice = (launch(folder, thread, segments, visits=visits, **parts).coproc
                   for visits in (1, 2))
    return twice["communication_cycles"] - once["communication_cycles"]


FILL = "li t0, 5120; 1: sd x0, -8(t0); addi t0, t0, -8; bnez t0, 1b"
INPUT = [("data", 5120, 0, COPY_IN)]
DESCRIPTOR = 40 + 24
CROSSING, L3 = 3, 12


@pytest.mark.parametrize("thread, segments, settings, cycles", [
    ("", INPUT, {}, 200 + 3111 + 200),  # 0.6 * (64 + 5120) = 3110.4
    ("", INPUT, dict(dma__setup_latency=50), 50 + 3111 + 50),
    ("", INPUT, dict(dma__cycles_per_1000_bytes=2000), 200 + 2 * (DESCRIPTOR + 5120) + 200),
    (FILL, [("data", 5120, 0, WRITABLE)], {}, 200 + 39 + 200 + 3072),
    (FILL + "; li t0, 1; abort t0", [("data", 5120, 0, WRITABLE)], {}, 200 + 39 + 200),
    # One burst at a time: its request, L3, and its answer of 4 or 8 slots.
    ("", INPUT, dict(dma__cycles_per_1000_bytes=0, dma__outstanding_bursts=1),
     200 + 41 * (CROSSING + L3 + CROSSING) + 3 + 40 * 7 + 200),
], ids=range(6))
def test_a_copy_costs_its_set_up_and_its_bytes(tmp_path, thread, segments, settings, cycles):
    assert copy_cycles(tmp_path, thread, segments, settings=settings) == cycles


def test_registers_count_as_bytes(tmp_path):
    assert copy_cycles(tmp_path, "", [], registers="8, 7, 5, 0") == 200 + 96 + 200 + 24


def test_a_slow_bus_adds_to_a_copy(tmp_path):
    slots = 40 * (1 + 128 // 4)
    cycles = copy_cycles(tmp_path, "", INPUT, settings=dict(bus__width=4, bus__latency=4))
    assert 400 + 4 * slots < cycles < 400 + 4 * slots + 200


@pytest.mark.parametrize("capacity, loads", [("64KB", 2), (512, 6)])
def test_code_is_copied_in_when_it_is_not_resident(tmp_path, capacity, loads):
    body = ".rept 40; ld t0, -8(sp); .endr"
    result = launch(tmp_path, f"sd x0, -8(sp); {body}", visits=3,
                    gated="launch s0, s9; lla t0, other; launch s0, t0",
                    after=f"2: sd x0, -8(sp); {body}; ret; 3: .data; other: descriptor 2b, 3b",
                    settings=dict(coproc__instruction_memory=capacity, coproc__issue_width=1))
    assert result.coproc["aborts"] == 0 and 256 < result.coproc["code_bytes"] <= 512
    assert result.coproc["bytes_in"] == 6 * 40 + loads * result.coproc["code_bytes"]


def test_the_main_processor_misses_on_what_was_copied_back_and_only_on_that(tmp_path):
    touch = repeat(8, "ld t0, {i} * 128(s10)") + "; fence"
    misses = [launch(tmp_path, f"sb x0, 0(x0); {more}", [("data", 1024, 0, COPY_IN | WRITABLE)],
                     setup=touch, finish=touch).stats["cores"][0]
              for more in ("sb x0, 1(x0)", "sb x0, 129(x0)")]
    assert [core["l2"]["invalidations"] for core in misses] == [1, 2]
    assert misses[1]["l1d"]["load_misses"] - misses[0]["l1d"]["load_misses"] == 1


def test_the_trips_of_an_unrolled_loop_overlap_when_its_stores_feed_no_load(tmp_path):
    source = tmp_path / "quotients.c"
    source.write_text("""int values[2000];
        __attribute__((noinline)) void divide(int *low, int half, int by) {
            for (int i = 0; i < half; i++)
                low[i + half] = low[i] / by;
        }
        int main(int argc, char **argv) { divide(values, 1000 * argc, argc); return values[1500]; }
    """)
    program = spmtcc(tmp_path / "quotients", source, "--tls=coproc", "--loop=quotients.c:3")
    coproc = on_soc(program).stats["coproc"]
    assert coproc["aborts"] == 0
    assert 1000 < coproc["execution_cycles"] < 1000 * 35 / 2  # a divide takes 35 cycles
