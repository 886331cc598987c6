"""--check, on regions and threads that are wrong on purpose, and on a program hard to follow."""
import re

import pytest
from tools import GUEST, assemble, clang, outside_host, simulate

A1 = 11

# Sequentially the region leaves 7 in a1 and in `result`; the program prints that byte, and exits
# with a2, which is 0.
PROGRAM = """
    .macro marker kind, target, line=1
.Lmarker\\@: slti x0, x0, \\kind
    .pushsection .spmt.markers
    .2byte 1, 40, \\kind, 1
    .4byte \\line, 1
    .8byte .Lmarker\\@, \\target
    .asciz "check.c"
    .popsection
    .endm
    .globl _start
_start:
    lla s0, result
    li a1, 7
    li a2, 0
    mv s1, s0
    marker 2, 0
    marker 1, gated
    marker 2, 0, 2  # an inner region in the same frame, which the gated path leaves to workers
    sb a1, 0(s0)
    marker 3, 0, 2
leave:
    marker 3, {live_outs}
    mv s2, a2
    li a0, 1
    mv a1, s1
    li a2, 1
    li a7, 64
    ecall
    mv a0, s2
    li a7, 93
    ecall
gated:
    sb a1, 0(s0)
    {mistake}
    j leave
    .data
result: .zero 128
"""

MISTAKES = {
    "a store of another value": ("sb zero, 0(s0)", "is 0x00 where sequentially it is 0x07"),
    "a stray store": ("sb a1, 100(s0)", "is 0x07 where sequentially it is 0x00"),
    "a live-out": ("li a1, 8", "live-out in a1 is 0x8"),
    "a flag": ("fsflagsi 1", "fflags"),
    "a system call": ("li a7, 172\n ecall", "system call 172 where sequentially it leaves region"),
    "a fault": ("ld a0, 0(zero)", "gets signal 11"),
    "the output": ("addi s1, s1, 1", "descriptor 1"),
    "the exit status": ("li a2, 5", "status 5"),
}


def region(folder, mistake):
    return assemble(folder / "region", PROGRAM.format(mistake=mistake, live_outs=A1))


def test_a_right_region_passes_though_a_dead_register_differs(tmp_path):
    done = simulate(region(tmp_path, "li t3, 99"), flags=["--check"])
    assert (done.status, done.stdout, done.stats["host"]["check_comparisons"]) == (0, b"\7", 3)


@pytest.mark.parametrize("name", MISTAKES)
def test_a_wrong_region_is_caught(tmp_path, name):
    mistake, message = MISTAKES[name]
    done = simulate(region(tmp_path, mistake), flags=["--check"])
    assert (done.status, done.stats["outcome"]) == (125, "check-failed")
    assert message in done.stderr
    assert done.stdout == (b"\7" if name == "the exit status" else b"")


@pytest.mark.parametrize("flags", [[], ["--functional"]])
def test_the_shadow_follows_clocks_signals_and_mappings_and_changes_no_statistic(tmp_path, flags):
    program = clang(tmp_path / "program", GUEST / "cli" / "hard_to_shadow.c")
    plain = simulate(program, flags=flags)
    checked = simulate(program, flags=["--check", *flags])
    assert (checked.status, checked.stdout) == (0, plain.stdout), checked.stderr
    assert outside_host(checked.stats) == outside_host(plain.stats)


# SpMT hardware is exact, so only the program can make it differ from its shadow: it rewrites an
# instruction of `changing` without fence.i, after a prelude, which the shadow never runs, has
# fetched the old one. The second thread calls it, and ends at the third one's join.
THREADS = """
    .option norvc
    .macro marker kind, point, target=0
.Lmarker\\@: slti x0, x0, \\kind
    .pushsection .spmt.markers
    .2byte 2, 48, \\kind, 2
    .4byte 10 * \\point, 1
    .8byte .Lmarker\\@, \\target
    .4byte \\point, 0
    .asciz "check.c"
    .popsection
    .endm
    .macro pause_a_while
    li t0, 2000
1:  addi t0, t0, -1
    bnez t0, 1b
    .endm
    .globl _start
_start:
    li a1, 7
    li a7, 172
    lw t1, replacement
    marker 4, 1, prelude
    pause_a_while
    sw t1, changing, t2
second:
    marker 5, 1
    marker 4, 2, third
    pause_a_while
    jal changing
third:
    marker 5, 2
    li a0, 0
    li a7, 93
    ecall
prelude:
    jal changing
    j second
replacement:
    nop
    .section .changing, "awx"
changing:
    {stale}
    ret
    ret
"""

STALE = {
    "a register": ("li a1, 8", "a1 is 0x8 where sequentially it is 0x7"),
    "a floating-point register": ("fmv.d.x fs3, a1", "fs3 is 0x7"),
    "the dead stack": ("sb a1, -100(sp)", "is 0x07 where sequentially it is 0x00"),
    "a flag": ("csrsi fflags, 1", "fflags"),
    "the path": ("ret", "the pc is"),
}


def test_right_threads_are_compared_as_each_retires(tmp_path):
    done = simulate(assemble(tmp_path / "threads", THREADS.format(stale="nop")), flags=["--check"])
    assert (done.status, done.stats["host"]["check_comparisons"]) == (0, 3), done.stderr


@pytest.mark.parametrize("name", STALE)
def test_a_wrong_thread_is_caught_and_named(tmp_path, name):
    stale, message = STALE[name]
    done = simulate(assemble(tmp_path / "threads", THREADS.format(stale=stale)), flags=["--check"])
    assert (done.status, done.stats["outcome"]) == (125, "check-failed")
    assert "in a thread spawned at check.c:10, " in done.stderr and message in done.stderr


def test_each_spawn_has_its_statistics_and_its_line_of_the_summary(tmp_path):
    """The second thread is a spawn, a pause of 1 + 2 * 2000 instructions, a call of 3, a join."""
    program = assemble(tmp_path / "threads", THREADS.format(stale="nop"))
    done = simulate(program)
    second, third = done.stats["spawns"]
    assert [second[key] for key in ("point", "kind", "file", "line")] == [1, "loop", "check.c", 10]
    assert [second[key] for key in ("reached", "committed", "instructions")] == [1, 1, 4006]
    assert 0.8 * done.stats["cycles"] < second["overlap"] < done.stats["cycles"]
    assert (third["committed"], third["retired"]) == (1, 0)
    totals = done.stats["spmt"]
    assert (totals["kinds"]["loop"]["committed"], totals["mean_size"]) == (2, 4006)
    assert re.search(r" 1 +0 +4006 +\d+% +0% +loop +check.c:10\n", done.stderr)

    alone = simulate(program, settings={"cores": 1})
    assert "one core, so the program runs sequentially" in alone.stderr
    assert [spawn["reached"] for spawn in alone.stats["spawns"]] == [0, 0]
