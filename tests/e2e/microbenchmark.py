"""Measures the cycles of one trip round a loop of assembly."""
from fractions import Fraction

from tools import assemble, simulate

TRIPS = 240

# s11 counts the trips, and s10 points at zeroed, aligned memory. The loop's own three operations
# are an add, a compare that waits a cycle for it, and a branch: two cycles by themselves.
PROGRAM = """
    .macro send cores, word
    .insn r 0x0b, 0, 6, x0, \\cores, \\word
    .endm
    .macro receive word, core
    .insn r 0x0b, 0, 7, \\word, \\core, x0
    .endm
    .macro resteer cores, pc
    .insn r 0x0b, 0, 5, x0, \\cores, \\pc
    .endm
    .macro spec_enter rank
    .insn r 0x0b, 0, 1, x0, \\rank, x0
    .endm
    .macro spec_commit
    .insn r 0x0b, 0, 2, x0, x0, x0
    .endm
    .macro spec_pass cores
    .insn r 0x0b, 0, 4, x0, \\cores, x0
    .endm

    .globl _start
_start:
    ld s11, 0(sp)
    li t0, {trips}
    mul s11, s11, t0
    lla s10, memory
    ld s9, 0(s10)  # a zero that the bundler cannot know
    {setup}
    j loop
    .balign 64
loop:
    {body}
    addi s11, s11, -1
    bnez s11, loop
    li a0, 0
    li a7, 94
    ecall
never:
    ebreak
    {after}
    .bss
    .balign 4096
memory:
    .zero 16 << 20
"""


def repeat(count, text):
    """`text` once for each i below `count`, with {i} and {r}, one of 8 registers, filled in."""
    return "\n".join(text.format(i=i, r=i % 8) for i in range(count))


def dotted(settings):
    return {key.replace("__", "."): value for key, value in settings.items()}


def cycles_per_trip(folder, body, setup="", after="", trips=TRIPS, flags=(), **settings):
    """The difference between two runs, so that start-up and warming cancel. Write a__b for a.b."""
    program = assemble(folder / "loop",
                       PROGRAM.format(body=body, setup=setup, after=after, trips=trips))
    short, long = (simulate(program, *arguments, flags=flags, settings=dotted(settings))
                   for arguments in (["x"], ["x", "x"]))
    assert (short.status, long.status) == (0, 0), short.stderr
    return Fraction(long.stats["cycles"] - short.stats["cycles"], trips)


def exit_status_of_loop(folder, body, setup, after, **settings):
    """For a loop that times something itself, and exits with the count on its last trip."""
    text = PROGRAM.format(body=body, setup=setup, after=after, trips=8)
    return simulate(assemble(folder / "loop", text), settings=dotted(settings)).status
