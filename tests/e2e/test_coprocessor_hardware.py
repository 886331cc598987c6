"""What the coprocessor does with threads written by hand: docs/coprocessor-hardware.md."""
import pytest

from hand_threads import (COPY_IN, RUNTIME, SCRATCH, UNTOUCHED, WRITABLE, build, launch, on_soc)
from microbenchmark import dotted
from tools import outside_host, qemu, simulate

BOTH = COPY_IN | WRITABLE
WORDS = [("data", 64, 0, BOTH)]
# Adds 1 to each of the first a0 bytes at BASE.
INCREMENT = """
    mv t0, {base}
    add t2, t0, a0
1:  lbu t1, 0(t0)
    addi t1, t1, 1
    sb t1, 0(t0)
    addi t0, t0, 1
    bne t0, t2, 1b
"""
KERNEL = dict(thread=INCREMENT.format(base="zero"), original=INCREMENT.format(base="s10"),
              segments=[("data", 4000, 0, BOTH)], setup="li a0, 4000", registers="1, 0, 0, 0")


def changed(changes):
    data = bytearray(UNTOUCHED)
    for at, text in changes.items():
        data[at:at + len(text)] = text
    return bytes(data)


def incremented(times):
    return changed({0: bytes((byte + times) % 256 for byte in UNTOUCHED[:4000])})


def test_a_thread_does_what_the_original_code_does_on_qemu(tmp_path):
    result = launch(tmp_path, **KERNEL, visits=3, flags=["--check"])
    assert result.cause is None
    assert result.data == incremented(3) == qemu(tmp_path / "thread").stdout[128:]
    assert (result.coproc["activations"], result.coproc["aborts"]) == (3, 0)
    assert result.coproc["instructions"] == 3 * (2 + 5 * 4000 + 1)
    assert result.stats["instructions"] == (result.coproc["instructions"]
                                            + result.stats["cores"][0]["instructions"])


def test_only_the_bytes_written_are_copied_back(tmp_path):
    result = launch(tmp_path,
                    "li t0, -1; sb t0, 3(x0); sh t0, 9(x0); sd t0, 100(x0); sd t0, -8(sp)",
                    [("data + 1000", 64, 0, WRITABLE), ("data", 8, 100, SCRATCH)])
    assert result.data == changed({1003: b"\xff", 1009: b"\xff\xff"})
    assert result.coproc["bytes_out"] == 3
    assert result.coproc["local_memory"] == 64 + 8 + 8


def test_local_memory_holds_its_own_bytes(tmp_path):
    twice = [("data", 8, 0, BOTH), ("data", 8, 8, COPY_IN)]
    result = launch(tmp_path, "sb x0, 5(x0); lbu a0, 5(x0); lbu a1, 13(x0)", twice,
                    registers="0, 0, 2, 0")
    assert (result.a0, result.a1, result.data) == (0, 5, changed({5: b"\0"}))


def test_only_the_registers_named_travel(tmp_path):
    result = launch(tmp_path, "add a0, a0, a1; add a0, a0, s11; li a1, 9; fadd.d fa0, fa0, fa0",
                    setup="li a0, 3; li a1, 4; fcvt.d.l fa0, a1", registers="1, 1, 1, 1")
    assert (result.a0, result.a1, result.fa0) == (3, 4, 8.0)


def test_a_thread_can_call_and_use_its_stack(tmp_path):
    result = launch(tmp_path, """
        beqz a0, 1f
        addi sp, sp, -16; sd ra, 0(sp); sd a0, 8(sp)
        addi a0, a0, -1; call thread
        ld ra, 0(sp); ld t0, 8(sp); addi sp, sp, 16
        add a0, a0, t0
    1:""", setup="li a0, 100", registers="1, 0, 1, 0", stack=1600)
    assert (result.cause, result.a0, result.coproc["local_memory"]) == (None, 5050, 1600)


@pytest.mark.parametrize("ending, fa0, fcsr", [("", 0.33333333333333337, 3 << 5 | 1),
                                               ("li t0, 1; abort t0", 1, 3 << 5)])
def test_the_rounding_mode_goes_along_and_flags_come_back_on_success(tmp_path, ending, fa0, fcsr):
    result = launch(tmp_path, f"fdiv.d fa0, fa0, fa1; {ending}", registers="0, 2, 0, 1",
                    setup="fsrmi 3; li t0, 1; fcvt.d.l fa0, t0; li t0, 3; fcvt.d.l fa1, t0")
    assert (result.fa0, result.fcsr) == (fa0, fcsr)


def patch(store, value, offset):
    return dict(setup=f"li t0, {value}; {store} t0, {offset}(s9)")


ABORTS = [
    ("path", "li t0, 1; abort t0", {}),
    ("alias", "li t0, 5; bnez x0, 1f; abort t0; 1:", {}),
    ("descriptor", "abort x0", {}),
    ("descriptor", "li t0, 13; abort t0", {}),
    ("bounds", "lb t0, 64(x0)", dict(stack=16)),
    ("bounds", "ld t0, 57(x0)", dict(stack=16)),
    ("bounds", "sb x0, -17(sp)", dict(stack=16)),
    ("bounds", "sw x0, -3(sp)", {}),
    ("bounds", "ld t0, -4(x0)", {}),
    ("bounds", "lla t0, data; sd x0, 0(t0)", {}),
    ("read_only", "sb x0, 64(x0)", dict(segments=[*WORDS, ("data + 64", 8, 64, COPY_IN)])),
    ("undefined", "sw x0, -8(sp); ld t0, -8(sp)", {}),
    ("undefined", "lb t0, 64(x0)", dict(segments=[*WORDS, ("data + 64", 8, 64, WRITABLE)])),
    ("undefined", "lb t0, 64(x0)", dict(segments=[*WORDS, (8, 8, 64, BOTH)])),
    ("capacity", "", dict(segments=[*WORDS, ("data", 65536 - 63, 64, COPY_IN)])),
    ("capacity", "", dict(segments=[*WORDS, ("data", -64, 128, COPY_IN)])),
    ("capacity", "", dict(stack=65536 - 63)),
    ("capacity", "", dict(stack=8, settings=dict(coproc__local_memory=64))),
    ("code", "j _start", {}),
    ("code", "jr x0", {}),
    ("code", "j thread_end", {}),
    ("code", "mul t0, t1, t0; mul t0, t0, t0", dict(settings=dict(coproc__instruction_memory=32))),
    ("code", "", patch("sd", 1 << 62, 32)),
    ("operation", "li a7, 94; ecall", {}),
    ("operation", "ebreak", {}),
    ("operation", "unimp", {}),
    ("operation", "amoadd.d t0, t0, (x0)", {}),
    ("operation", "rdcycle t0", {}),
    ("operation", "launch t0, t0", {}),
    ("operation", "fadd.d f0, f0, f0", dict(setup="fsrmi 5")),
    ("operation", "fadd.d f0, f0, f0", dict(settings=dict(coproc__double="false"))),
    ("operation", "fcvt.s.l f0, x0", dict(settings=dict(coproc__single="false"))),
    ("operation", "fcvt.d.s f0, f0", dict(settings=dict(coproc__single="false"))),
    ("main_memory", "sb x0, 64(x0)", dict(segments=[*WORDS, ("_start", 8, 64, BOTH)])),
    ("main_memory", "sd x0, 64(x0)", dict(segments=[*WORDS, (-4, 8, 64, WRITABLE)])),
    ("main_memory", "",
     dict(setup="sd s10, 16(s9); sd s10, 24(s9); addi t0, s10, 8; sd t0, 32(s9)")),
    ("descriptor", "", dict(setup="li s9, 0")),
    ("descriptor", "", patch("sh", 2, 0)),
    ("descriptor", "", patch("sh", 129, 2)),
    ("descriptor", "", patch("sb", 9, 6)),
    ("descriptor", "", patch("sd", 0, 16)),
    ("descriptor", "", dict(segments=[*WORDS, ("data", 8, 63, COPY_IN)])),
    ("descriptor", "", dict(segments=[*WORDS, ("data", 8, 64, 16)])),
    ("watchdog", "1: sd t0, 0(x0); j 1b", dict(settings=dict(coproc__watchdog=5000))),
]


@pytest.mark.parametrize("cause, fault, parts", ABORTS)
def test_an_abort_changes_nothing(tmp_path, cause, fault, parts):
    parts = {"segments": WORDS, **parts, "setup": "li a0, 7;" + parts.get("setup", "")}
    result = launch(tmp_path, f"li a0, -1; sd a0, 0(x0); {fault}", registers="0, 0, 1, 0", **parts)
    assert (result.cause, result.a0, result.data) == (cause, 7, UNTOUCHED)
    (thread,) = result.coproc["threads"]
    for counts in result.coproc, thread:
        assert counts["activations"] == counts["aborts"] == counts["aborts_by_cause"][cause] == 1
        assert counts["instructions"] == counts["bytes_out"] == 0
    assert result.stats["executed"] - result.stats["instructions"] == result.coproc["executed"]


def test_what_is_never_touched_cannot_abort(tmp_path):
    segments = [*WORDS, (0, 100, 64, BOTH), ("_start", 8, 200, BOTH), (-1, 0, -1, 99)]
    result = launch(tmp_path, "li t0, 1; beqz x0, 1f; abort t0; 1: sb t0, 0(x0)", segments)
    assert (result.cause, result.data) == (None, changed({0: b"\1"}))


def test_one_launch_leaves_nothing_open_for_the_next(tmp_path):
    result = launch(tmp_path, "lb t0, 63(x0)", WORDS, visits=2, stack=16,
                    gated="launch s0, s9; li t0, 63; sd t0, 48(s9)")
    assert (result.cause, result.coproc["aborts"]) == ("bounds", 1)


def test_without_double_precision_registers_can_still_be_saved(tmp_path):
    result = launch(tmp_path,
                    "fsd fa0, -8(sp); fadd.s fa0, fa0, fa0; fld f0, -8(sp); fmv.d fa0, f0",
                    setup="fcvt.d.l fa0, s11", registers="0, 1, 0, 1",
                    settings=dict(coproc__double="false"))
    assert (result.cause, result.fa0) == (None, 1.0)


def test_a_refusal_is_an_aborted_activation_and_a_skip_is_none(tmp_path):
    result = launch(tmp_path, "", visits=3, gated="refuse x0; li s0, 5; refuse s0; refuse x0")
    (thread,) = result.coproc["threads"]
    assert [thread[key] for key in ("activations", "aborts", "launches", "skipped")] == [3, 3, 0, 6]
    assert thread["aborts_by_cause"]["alias"] == 3


def test_the_main_processor_can_ask_for_the_size_and_peek_anywhere(tmp_path):
    result = launch(tmp_path, "", settings=dict(coproc__local_memory="3KB"),
                    gated="li t0, -8; peek a0, t0; local_size t0; add a0, a0, t0; peek a1, s10")
    assert (result.a0, result.a1) == (3072, 0x0706050403020100)


@pytest.mark.parametrize("config, instruction", [
    ("soc-coproc", "abort x0"), ("itanium2-cmp", "launch s0, s9"), ("spmt-ooo", "peek t0, s9")])
def test_an_instruction_that_the_core_lacks_is_illegal(tmp_path, config, instruction):
    program = build(tmp_path, "", setup=instruction)
    assert simulate(program, flags=["--config", config]).status == 128 + 4


@pytest.mark.parametrize("scheme, flags, notice", [
    (3, [], "no coprocessor"), (3, ["--config=spmt-ooo"], "no coprocessor"),
    (1, ["--config=soc-coproc"], "no speculation hardware"),
    (3, ["--config=soc-coproc", "--functional"], None)])
def test_a_scheme_that_the_machine_lacks_runs_sequentially(tmp_path, scheme, flags, notice):
    done = simulate(build(tmp_path, **KERNEL, scheme=scheme), flags=flags)
    assert done.stdout[128:] == incremented(1)
    assert (done.stats["coproc"]["activations"], done.stats["coproc"]["threads"]) == (0, [])
    assert f"this machine has {notice}" in done.stderr if notice else "machine" not in done.stderr


# SIGALRM comes every 10 microseconds. Its handler counts in `data`, and ends the program's wait.
TIMER = dict(
    setup="""
        li a0, 14; lla a1, action; li a2, 0; li a3, 8; li a7, 134; ecall
        li a0, 0; lla a1, period; li a2, 0; li a7, 103; ecall""",
    after="""
    handler:
        lla t0, data; li t1, 1; sb t1, 0(t0); ret
        .data
    action: .8byte handler, 0, 0
    period: .8byte 0, 10, 0, 10""",
    thread="1: lb t0, 0(x0); beqz t0, 1b", original="1: lb t0, 0(s10); beqz t0, 1b", segments=WORDS)


def test_a_timer_aborts_the_thread_and_then_reaches_the_program(tmp_path):
    result = launch(tmp_path, **TIMER, flags=["--check"])
    assert (result.cause, result.data) == ("interrupt", changed({0: b"\1"}))
    assert 9000 < result.coproc["cycles"] < 10000 + 300  # 1 GHz, and the way back


@pytest.mark.parametrize("limit", [9, 100, 20_011, 30_000])
def test_max_instructions_stops_inside_a_thread_too(tmp_path, limit):
    stats = on_soc(build(tmp_path, **KERNEL, visits=2), f"--max-instructions={limit}").stats
    assert (stats["outcome"], stats["instructions"]) == ("limit", limit)
    for stack in stats["cores"][0]["cycle_stack"], stats["coproc"]["cycle_stack"]:
        assert sum(stack.values()) == stats["cycles"]


def test_a_fast_forward_runs_the_original_code(tmp_path):
    result = launch(tmp_path, **KERNEL, visits=3, flags=["--skip=30000", "--check"])
    assert (result.data, result.coproc["activations"]) == (incremented(3), 1)


@pytest.mark.parametrize("parts, flags, settings", [
    (KERNEL, [], {}), (TIMER, [], {}), (KERNEL, ["--max-instructions=30000"], {}),
    (KERNEL, [], dict(dma__setup_latency=1, dma__cycles_per_1000_bytes=0, bus__latency=3,
                      cores=64, l2__size="2KB", speculation__enabled="true"))])
def test_lockstep_agrees(tmp_path, parts, flags, settings):
    program = build(tmp_path, **parts, visits=2)
    fast, slow = (on_soc(program, *flags, *mode, **settings) for mode in ([], ["--lockstep"]))
    assert fast.stats["coproc"]["activations"] == 2
    assert outside_host(fast.stats) == outside_host(slow.stats)


@pytest.mark.parametrize("thread, original, complaint", [
    ("li t0, 1; sb t0, 8(x0)", "sb x0, 8(s10)", "is 0x01 where sequentially it is 0x00"),
    ("sb x0, 8(x0)", "", "is 0x00 where sequentially it is 0x08"),
    ("", "sb x0, 8(s10)", "is 0x08 where sequentially it is 0x00"),
    ("li a0, 1", "li a0, 2", "the live-out in a0 is 0x1 where sequentially it is 0x2")])
def test_check_catches_a_thread_that_differs(tmp_path, thread, original, complaint):
    program = build(tmp_path, thread, WORDS, original=original, registers="0, 0, 1, 0",
                    live_outs=10)
    done = on_soc(program, "--check")
    assert (done.status, done.stats["outcome"]) == (125, "check-failed")
    assert complaint in done.stderr


def test_check_leaves_out_the_run_times_own_segment(tmp_path):
    result = launch(tmp_path, "sb x0, 8(x0)", [("data", 64, 0, WRITABLE | RUNTIME)], printed=128,
                    flags=["--check"])
    assert result.coproc["bytes_out"] == 1


def facts(version=1, size=40):
    return f"""
        .section .spmt.coproc, "", @progbits
        .2byte {version}, {size}
        .4byte 7, 1, 5, 12, 125000, 1500, 0
        .asciz "kernel."
    """


def test_each_thread_is_described_against_its_baseline(tmp_path):
    baseline = build(tmp_path, **KERNEL, visits=3, name="baseline", scheme=0)
    result = launch(tmp_path, **KERNEL, visits=3, after=facts(), flags=["--baseline", baseline])
    (thread,) = result.coproc["threads"]
    before = simulate(baseline, flags=["--config=soc-coproc"]).stats
    was, now = before["regions"][0]["cycles"], result.stats["regions"][0]["cycles"]
    expected = dict(
        first_line=5, last_line=12, code_coverage=0.125, estimated_break_even=1.5,
        bytes_in=3 * (64 + 8 + 4000) + thread["code_bytes"], bytes_out=3 * 4000, local_memory=4000,
        time_coverage=now / result.stats["cycles"], baseline_coverage=was / before["cycles"],
        speedup=was / now, break_even=1 / (1 - (now - thread["execution_cycles"]) / was))
    assert {key: thread[key] for key in expected} == pytest.approx(expected, rel=1e-5)
    assert thread["cycles"] == result.stats["cores"][0]["cycle_stack"]["coprocessor"]
    assert f"{was / now:.2f}x  kernel.:5-12" in result.summary


def test_the_distance_is_from_one_activations_end_to_the_next(tmp_path):
    means = [launch(tmp_path, "", visits=200, setup="fence", gated=f"{pause}; launch s0, s9")
             .coproc["threads"][0]["mean_distance"] for pause in ("", "nop; nop; nop")]
    assert means[1] - means[0] == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize("table, complaint", [(facts(version=2), "has format 2"),
                                              (facts(size=48), "malformed record")])
def test_a_bad_table_of_threads_is_refused(tmp_path, table, complaint):
    done = on_soc(build(tmp_path, "", after=table))
    assert done.status == 125 and complaint in done.stderr


def test_a_coprocessor_needs_a_bus(tmp_path):
    done = simulate(build(tmp_path, ""), flags=["--config=spmt-ooo"],
                    settings=dotted(dict(coproc__enabled="true")))
    assert done.status == 125 and "coproc.enabled needs core.model in-order" in done.stderr


def test_disassemble_shows_how_each_processor_issues_a_function(tmp_path):
    program = build(tmp_path, "bltu a0, a1, 1f; abort a2; 1: ld a3, 0(a0); ld a4, 8(a0)")
    main, coprocessor = on_soc(program, "--disassemble=thread").stdout.decode().split(
        "on the coprocessor")
    assert "bltu a0, a1" in main and "nop" not in main and "bundles" not in main
    assert "instructions 5, bundles 2, cycles 2" in coprocessor
    assert "(!p1)  coproc.abort a2" in coprocessor
