"""The out-of-order core and the shared L1, with counts derived from docs/out-of-order.md."""
import os
import random
from fractions import Fraction

import pytest
from marked_programs import RandomProgram, marked_program
from microbenchmark import cycles_per_trip, repeat
from test_speculation_hardware import SCENARIOS, random_chunks, scenarios  # noqa: F401
from tools import assemble, outside_host, qemu, simulate

PRESET = ["--config", "spmt-ooo"]
RANDOM_MACHINES = int(os.environ.get("SPMT_RANDOM_MACHINES", 12))
LOOP = 2  # the loop's own instructions
MISS = 1 + 10
PENALTY = 3


@pytest.fixture
def trip(tmp_path):
    def measure(body, setup="mv a1, s10\n li s2, 1", **settings):
        return cycles_per_trip(tmp_path, body, setup, flags=PRESET, **settings)
    return measure


def adds(count):
    return repeat(count, "add t0, s9, s9")


def run_both_ways(program, *arguments, flags=(), **options):
    done = simulate(program, *arguments, flags=[*PRESET, *flags], **options)
    clocked = simulate(program, *arguments, flags=[*PRESET, "--lockstep"], **options)
    assert outside_host(clocked.stats) == outside_host(done.stats)
    for core in done.stats["cores"]:
        assert min(core["cycle_stack"].values()) >= 0
        assert sum(core["cycle_stack"].values()) == done.stats["cycles"]
    return done


def squashes(stats):
    return {cause: count for cause, count in stats["tls"]["squashes"].items() if count}


# The window

@pytest.mark.parametrize("width", [1, 3, 4, 12])
def test_dispatch_is_as_wide_as_configured(trip, width):
    # All write one register, which orders nothing; nor does the taken branch end a cycle.
    assert trip(adds(61 - LOOP), core__issue_width=width) == Fraction(61, width)


@pytest.mark.parametrize("width", [2, 4])
def test_instructions_that_become_ready_together_queue_to_issue(trip, width):
    # The next multiply waits for the last of the 16 that wait for this one.
    body = "mul a0, a2, s2\n" + repeat(16, "add a2, a0, s9")
    assert trip(body, latency__multiply=20, core__issue_width=width) == 20 + 16 / width


def test_retirement_is_in_order_and_as_wide_as_dispatch(trip):
    # The fence waits for an empty window, and then shares a cycle with the next multiply.
    assert trip(f"mul a0, s2, s2\n {adds(100)}\n fence", latency__multiply=50) == 50 + 100 / 4


@pytest.mark.parametrize("window", [1, 48, 128])
def test_dispatch_runs_a_window_ahead_of_the_oldest_instruction(trip, window):
    # The rest of the trip's 256 instructions follow once the multiply is done.
    body = "mul a0, s2, s2\n" + adds(255 - LOOP)
    rest = 255 if window == 1 else (256 - window) / 4
    assert trip(body, latency__multiply=200, core__window=window) == 200 + rest


LATENCIES = {
    "latency.alu": "add a0, a0, a1",
    "latency.variable_shift": "sll a0, a0, a1",
    "latency.multiply": "mul a0, a0, s2",
    "latency.divide_32": "divw a0, a0, s2",
    "latency.divide_64": "rem a0, a0, s2",
    "latency.float": "fmadd.d fa0, fa1, fa1, fa0",
    "latency.divide_double": "fdiv.d fa0, fa0, fa1",
    "latency.sqrt_single": "fsqrt.s fa0, fa0",
    "l1d.latency": "ld a1, 0(a1)",
}


def test_every_operation_of_the_preset_takes_one_cycle(trip):
    chain = ["mul a0, a0, s2", "rem a0, a0, s2", "sll a0, a0, s9", "fcvt.d.l fa0, a0",
             "fsqrt.d fa0, fa0", "fdiv.d fa0, fa0, fa1", "fcvt.s.d fa0, fa0", "fmv.x.w a0, fa0",
             "and a0, a0, s9", "add a0, a0, s10", "fld fa0, 0(a0)", "feq.d a0, fa0, fa0"]
    assert trip("\n".join(chain)) == len(chain)


@pytest.mark.parametrize("key", LATENCIES)
def test_dependent_operations_take_their_configured_latency(trip, key):
    setup = "li s2, 1\n mv a1, s10\n sd a1, 0(a1)"
    assert trip(repeat(4, LATENCIES[key]), setup, **{key: 7}) == 4 * 7


# Branches

@pytest.mark.parametrize("multiply, penalty", [(1, PENALTY), (10, PENALTY), (1, 0), (1, 9)])
def test_a_misprediction_stops_dispatch_until_the_branch_is_done(trip, multiply, penalty):
    # The target alternates, so the last one is always wrong. The xor is dispatched in the first
    # cycle after the penalty; then come the multiply and the jump.
    setup = "li s2, 1\n lla a0, 1f\n lla a1, 2f\n xor a1, a1, a0"
    body = "xor a0, a0, a1\n mul a2, a0, s2\n jr a2\n1: nop\n2:"
    assert trip(body, setup, latency__multiply=multiply,
                branch__mispredict_penalty=penalty) == 1 + multiply + 1 + penalty


def test_a_mispredicted_branch_waits_for_the_miss_that_it_depends_on(trip):
    # The addi comes first after the penalty; then the load, the add and the jump.
    setup = "mv a3, s10\n lla a0, 1f\n lla a1, 2f\n xor a1, a1, a0"
    body = """addi a3, a3, 64; ld a2, 0(a3); xor a0, a0, a1; add a2, a2, a0; jr a2
        1: nop
        2:"""
    assert trip(body, setup) == 1 + MISS + 1 + 1 + PENALTY


def test_a_predicted_taken_branch_costs_its_penalty_after_its_cycle(trip):
    assert trip(adds(61 - LOOP), branch__taken_penalty=2) == 16 + 2


# Stores and loads

DEPENDENT = {
    "same bytes": "ld a0, 0(s10); addi a0, a0, 1; sd a0, 0(s10)",
    "one byte of them": "ld a0, 0(s10); addi a0, a0, 1; sb a0, 7(s10)",
    "across two lines": "lw a0, 64(s10); addi a0, a0, 1; sd a0, 59(s10)",
    "behind a later store to others":
        "ld a0, 0(s10); addi a0, a0, 1; sw a0, 0(s10); sw s9, 4(s10)",
    "behind a store a page away":
        "ld a0, 0(s10); addi a0, a0, 1; sd a0, 0(s10); sd s9, 0(a2)",
}
INDEPENDENT = {
    "other bytes of the word": "lw a0, 0(s10); addi a0, a0, 1; sw a0, 4(s10); nop",
    "overwritten bytes": "ld a0, 0(s10); addi a0, a0, 1; sd a0, 0(s10); sd s9, 0(s10)",
}


@pytest.mark.parametrize("body", DEPENDENT.values(), ids=DEPENDENT.keys())
def test_a_load_issues_after_the_store_to_its_bytes(trip, body):
    assert trip(body, "li a2, 4096\n add a2, a2, s10") == 1 + 1 + 1


@pytest.mark.parametrize("body", INDEPENDENT.values(), ids=INDEPENDENT.keys())
def test_a_load_passes_every_other_store(trip, body):
    assert trip(body) == (4 + LOOP) / 4


def test_a_store_that_waits_for_a_miss_holds_up_its_load(trip):
    body = "ld a0, 0(a1); sd a0, 8(s10); ld a0, 8(s10); add a1, a1, a0; addi a1, a1, 64"
    assert trip(body) == MISS + 1 + 1 + 1 + 1


# The shared L1

CHASE = "ld a0, 0(a1); add a1, a1, a0; addi a1, a1, 64"


@pytest.mark.parametrize("l1, memory", [(1, 10), (3, 10), (1, 150)])
def test_a_miss_adds_the_latency_of_memory(trip, l1, memory):
    assert trip(CHASE, l1d__latency=l1, memory__latency=memory) == l1 + memory + 1 + 1


def test_independent_misses_overlap_as_far_as_the_window_reaches(trip):
    body = f"ld a0, 0(a1); add a2, a2, a0; addi a1, a1, 64\n {adds(3)}"
    assert trip(body) == 8 / 4
    # The window holds 16 trips of 8 instructions.
    assert trip(body, memory__latency=159) == 160 / 16


def test_a_line_is_asked_for_by_the_load_that_issues_first(trip):
    body = f"mul a2, a1, s2; ld t0, 8(a2); {CHASE}"
    assert trip(body, latency__multiply=50) == MISS + 1 + 1


def test_a_store_does_not_wait_for_its_line_and_nor_does_a_load_of_its_bytes(trip):
    assert trip("sd a0, 0(a1); ld a0, 0(a1); addi a1, a1, 64") == 1 + 1


@pytest.mark.parametrize("span, stride, settings, load", [
    (256 << 10, 64, {}, 1), (1 << 20, 64, {}, MISS), (1 << 20, 64, {"l1d.size": "1MB"}, 1),
    (256 << 10, 16 << 10, {}, 1), (1 << 20, 16 << 10, {}, MISS),
    (1 << 20, 256 << 10, {}, 1), (1 << 20, 256 << 10, {"l1d.ways": 1}, MISS),
    (1 << 20, 64, {"l1d.line": 128}, (MISS + 1) / 2)])
def test_the_cache_holds_its_size_in_its_ways(trip, span, stride, settings, load):
    body = "ld a0, 0(a1); add a2, a2, a0; add a2, a2, s3; and a2, a2, s4; add a1, s10, a2"
    setup = f"mv a1, s10; li s3, {stride}; li s4, {span - 1}"
    assert trip(body, setup, trips=max(span // stride, 240), **settings) == load + 4


def test_dirty_lines_are_written_back(tmp_path):
    # Of 1 MB of lines, all but the 256 KB that stay are replaced.
    main = "mv t0, gp; li t1, 16384; 1: sd t1, 0(t0); addi t0, t0, 64; addi t1, t1, -1; bnez t1, 1b"
    stats = run_both_ways(assemble(tmp_path / "fill", marked_program(main))).stats
    assert 0 <= stats["l1d"]["write_backs"] - (16384 - 4096) <= 8  # the frame stores to 8 more
    assert 0 <= stats["l1d"]["misses"] - 16384 <= 8


@pytest.mark.parametrize("latency", [2, 40])
def test_a_message_takes_its_latency_and_no_bus(tmp_path, latency):
    # There and back; on each side the send follows the receive by a cycle. Core 0's send also waits
    # for the loop's add and branch.
    setup = "li s2, 2\n li s3, 1\n lla t0, worker\n resteer s2, t0"
    worker = "worker: li s3, 1\n1: receive a0, zero\n send s3, a0\n j 1b"
    assert cycles_per_trip(tmp_path, "send s2, a0\n receive a0, s3", setup, worker, flags=PRESET,
                           speculation__message_latency=latency) == 2 * (latency + 1) + 1


# Threads

@pytest.fixture
def threads(tmp_path):
    def run(main, **settings):
        program = assemble(tmp_path / "threads", marked_program(main))
        done = run_both_ways(program, settings={"spmt.throttle_entries": 0, **settings})
        assert done.stdout == simulate(program, flags=["--functional"]).stdout
        return done.stats
    return run


# The parent has dispatched the store, and so changed the bytes, before the child starts.
RACE = """li s0, {value}; li s1, 1; ld t0, 0(gp); fence
    mul t0, s0, s1; sd t0, 0(gp); spawn 1, child; work 400
    child: join 1; {load}; work 10"""


@pytest.mark.parametrize("value, load, multiply, conflicts", [
    (7, "ld s2, 0(gp)", 100, 1),
    (7, "ld s2, 0(gp)", 1, 0),
    (0, "ld s2, 0(gp)", 100, 0),
    (7, "lw s2, 4(gp)", 100, 0),
    (7, "sd s1, 0(gp); ld s2, 0(gp)", 100, 0),
    (7, "mul t0, gp, s1; ld s2, 0(t0)", 100, 0),
], ids=["load first", "store first", "silent", "unchanged bytes", "own bytes", "later still"])
def test_a_load_that_issues_before_an_older_threads_store_is_a_violation(
        threads, value, load, multiply, conflicts):
    stats = threads(RACE.format(value=value, load=load), **{"latency.multiply": multiply})
    assert squashes(stats) == ({"conflict": conflicts} if conflicts else {})


def test_the_violation_is_found_only_when_the_store_issues(threads):
    # The child then waits to be the oldest, so that it does not run on past its squash.
    def lost(multiply):
        stats = threads(RACE.format(value=7, load="ld s2, 0(gp); frflags t0"),
                        **{"latency.multiply": multiply})
        return stats["conflicts"][0]["cycles_lost"]
    assert lost(150) - lost(50) == 100


@pytest.mark.parametrize("address, conflicts", [("mv t0, gp", 1),
                                                ("ld t0, 1024(gp); add t0, t0, gp", 0)])
def test_a_race_between_instructions_that_wait_for_misses_goes_by_their_times(
        threads, address, conflicts):
    # The store waits for a miss of 200 cycles. A load that waits for a later one goes after it.
    stats = threads(f"""ld t0, 0(gp); fence; spawn 1, child
        ld t0, 512(gp); addi t0, t0, 7; sd t0, 0(gp); work 400
        child: join 1; work 10; {address}; ld s2, 0(t0)""", **{"memory.latency": 200})
    assert squashes(stats) == ({"conflict": conflicts} if conflicts else {})


def test_a_load_that_the_predictor_holds_issues_after_the_store(threads):
    # Each trip is a thread, and needs the one before: a load, a multiply and a store.
    trips, chain = 100, 1 + 100 + 1
    main = f"""li s0, {trips}; li s1, 3; sd s1, 0(gp)
        top: join 1; ld t0, 0(gp); mul t0, t0, s1; sd t0, 0(gp)
        addi s0, s0, -1; beqz s0, last; spawn 1, top; work 20; j top
        last:"""
    machine = {"latency.multiply": 100, "spmt.value_entries": 0}
    held = threads(main, **machine)
    # Only the threads that were under way before the first squash can have gone too early.
    assert held["tls"]["squashes"]["conflict"] < 16 and held["tls"]["committed"] == trips - 1
    assert trips * chain < held["cycles"] < trips * chain + 100
    unheld = threads(main, **machine, **{"spmt.dependence_entries": 0})
    assert unheld["tls"]["squashes"]["conflict"] > trips / 2
    assert unheld["cycles"] > held["cycles"]


def test_a_register_reaches_a_child_after_its_producer_and_a_message(threads):
    # The child's chain starts with s2, and outlasts the parent's work.
    def cycles(multiply, latency):
        return threads("""li s0, 1; mul s2, s0, s0; spawn 1, child; work 20
            child: join 1; .rept 100; addi s2, s2, 1; .endr""",
                       **{"latency.multiply": multiply,
                          "speculation.message_latency": latency})["cycles"]
    assert cycles(150, 2) - cycles(100, 2) == 50
    assert cycles(100, 7) - cycles(100, 2) == 5


def test_a_preempted_thread_waits_for_the_work_that_it_left_behind(threads):
    # `far` starts a chain of 20 misses, loses its core to `near`, and then starts a second chain
    # that depends on the first.
    chase = ".rept 20; ld t0, 0(s3); add s3, s3, t0; addi s3, s3, 64; .endr"
    stats = threads(f"""mv s3, gp; spawn 1, far; work 40; spawn 2, near; work 40
        near: join 2; work 40
        far: join 1; {chase}; work 60; {chase}""", cores=2, **{"memory.latency": 100})
    assert stats["spmt"]["preemptions"] == 1
    assert stats["cycles"] > 40 * (1 + 100 + 1 + 1)


@pytest.mark.parametrize("ways, at_once", [(2, 2), (4, 4), (16, 6)])
def test_each_threads_version_of_a_line_takes_a_way(threads, ways, at_once):
    # There is one set. The committed line has one way, which serves the oldest thread.
    trips, work = 60, 1000
    stats = threads(f"""li s0, {trips}
        top: join 1; addi s0, s0, -1; beqz s0, last; spawn 1, top
        last: sd s0, 0(gp); work {work}; bnez s0, top""",
                    **{"l1d.ways": ways, "l1d.size": 64 * ways})
    assert at_once - 1 < trips * work / stats["cycles"] <= at_once


def test_the_oldest_thread_takes_a_way_that_a_younger_one_has_read(threads):
    main = """li s0, 128 << 10; add s0, s0, gp; li s1, 256 << 10; add s1, s1, gp
        spawn 1, child; work 100; ld t0, 0(gp); work 100
        child: join 1; ld t0, 0(s0); ld t0, 0(s1); work 100"""
    assert squashes(threads(main, **{"l1d.ways": 2})) == {"capacity": 1}
    assert squashes(threads(main, **{"l1d.ways": 4})) == {}


@pytest.mark.parametrize("name", SCENARIOS)
def test_spice_scenario(scenarios, name):  # noqa: F811
    printed, expected = SCENARIOS[name]
    done = run_both_ways(scenarios, name, stdin=b"A")
    assert (done.status, done.stdout.decode()) == (0, printed + "\n"), done.stderr
    assert squashes(done.stats) == expected


def random_machine(choose):
    line, ways = choose([16, 64, 256]), choose([1, 2, 4, 16])
    return {
        "cores": choose([2, 3, 6, 16]), "core.window": choose([1, 7, 128, 1024]),
        "core.issue_width": choose([1, 3, 4, 16]), "latency.multiply": choose([1, 30]),
        "l1d.line": line, "l1d.ways": ways,
        "l1d.size": max(line * ways * choose([2, 12, 256]), 64),
        "l1d.latency": choose([1, 3]), "memory.latency": choose([1, 10, 60]),
        "branch.mispredict_penalty": choose([0, 3]),
        "speculation.message_latency": choose([1, 2, 40]),
        "speculation.channel_words": choose([2, 256]),
    }


@pytest.mark.parametrize("seed", range(RANDOM_MACHINES))
def test_random_spice_threads_match_sequential_execution(random_chunks, seed):  # noqa: F811
    choose = random.Random(seed).choice
    done = run_both_ways(random_chunks, seed, choose([40, 600, 20000]), choose([5, 30]),
                         settings=random_machine(choose))
    assert done.status == 0, (done.stdout, done.stderr)
    assert done.stats["tls"]["committed"] == 12 * (done.stats["config"]["cores"] - 1)


@pytest.mark.parametrize("seed", range(RANDOM_MACHINES))
def test_random_spmt_threads_match_sequential_execution(tmp_path, seed):
    program = assemble(tmp_path / "program", RandomProgram(1000 + seed).text())
    choose = random.Random(seed).choice
    settings = {**random_machine(choose), "spmt.throttle_entries": 0,
                "spmt.dependence_entries": choose([0, 1024]), "spmt.threads": choose([4, 64])}
    done = run_both_ways(program, flags=["--check"], settings=settings)
    assert (done.status, done.stdout) == (0, qemu(program).stdout), done.stderr
    assert done.stats["tls"]["spawned"] > 0
