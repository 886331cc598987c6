"""Programs of assembly with one coprocessor thread, as isa/coprocessor.h lays it out."""
import struct
from dataclasses import dataclass

from microbenchmark import dotted
from tools import assemble, simulate

COPY_IN, WRITABLE, SCRATCH, RUNTIME = 1, 2, 4, 8
CAUSES = [None, "path", "bounds", "read_only", "undefined", "alias", "capacity", "code",
          "operation", "main_memory", "descriptor", "interrupt", "watchdog"]
DATA_BYTES = 8192
UNTOUCHED = bytes(i % 251 for i in range(DATA_BYTES))

# The region runs `visits` times, and its `original` code whenever the launch does not succeed.
# The program then prints the last launch's result, a0, a1, fa0, fcsr, and `data`.
PROGRAM = r"""
    .macro marker kind, target=0
.Lmarker\@: slti x0, x0, \kind
    .pushsection .spmt.markers, "", @progbits
    .2byte 1, 40, \kind, {scheme}
    .4byte 7, 1
    .8byte .Lmarker\@, \target
    .asciz "kernel."
    .popsection
    .endm
    .macro launch result, descriptor
    .insn r 0x0b, 2, 0, \result, \descriptor, x0
    .endm
    .macro abort cause
    .insn r 0x0b, 2, 1, x0, \cause, x0
    .endm
    .macro refuse cause
    .insn r 0x0b, 2, 2, x0, \cause, x0
    .endm
    .macro local_size bytes
    .insn r 0x0b, 2, 3, \bytes, x0, x0
    .endm
    .macro peek value, address
    .insn r 0x0b, 2, 4, \value, \address, x0
    .endm
    .macro descriptor entry, end, segments=0
    .2byte 1, \segments
    .byte {registers}
    .4byte {stack}, 0
    .8byte \entry, \entry, \end
    .endm

    .globl _start
    .type _start, @function
_start:
    li s11, {visits}
    lla s10, data
    lla s9, descriptor
    {setup}
again:
    marker 2
    marker 1, gated
original:
    {original}
    j done
gated:
    {gated}
    bnez s0, original
done:
    marker 3, {live_outs}
    addi s11, s11, -1
    bnez s11, again
    {finish}
    lla t0, report
    sd s0, 0(t0)
    sd a0, 8(t0)
    sd a1, 16(t0)
    fsd fa0, 24(t0)
    frcsr t1
    sd t1, 32(t0)
    li a0, 1
    mv a1, t0
    li a2, {printed}
    li a7, 64
    ecall
    li a0, 0
    li a7, 94
    ecall
    .size _start, . - _start

    .balign 128
    .type thread, @function
thread:
    {thread}
    ret
thread_end:
    .size thread, . - thread
    {after}

    .data
    .balign 4096
descriptor:
    descriptor thread, thread_end, {segment_count}
    {segments}
    .balign 128
report:
    .zero 128
data:
    .set i, 0
    .rept {data_bytes}
    .byte i % 251
    .set i, i + 1
    .endr
"""
DEFAULTS = dict(scheme=3, registers="0, 0, 0, 0", stack=0, visits=1, setup="", original="",
                gated="launch s0, s9", live_outs=0, finish="", after="", printed=128 + DATA_BYTES)


@dataclass
class Result:
    cause: str
    a0: int
    a1: int
    fa0: float
    fcsr: int
    data: bytes
    stats: dict
    coproc: dict
    summary: str


def build(folder, thread, segments=(), name="thread", **parts):
    """A segment is (main address, bytes, local address, access)."""
    rows = "\n".join(".8byte {}, {}; .4byte {}, {}".format(*segment) for segment in segments)
    return assemble(folder / name, PROGRAM.format(
        **{**DEFAULTS, **parts}, thread=thread, segments=rows, segment_count=len(segments),
        data_bytes=DATA_BYTES))


def on_soc(program, *flags, **settings):
    return simulate(program, flags=["--config=soc-coproc", *flags], settings=dotted(settings))


def launch(folder, thread, segments=(), flags=(), settings=None, **parts):
    done = on_soc(build(folder, thread, segments, **parts), *flags, **(settings or {}))
    assert done.status == 0, done.stderr
    stats = done.stats
    for stack in stats["cores"][0]["cycle_stack"], stats["coproc"]["cycle_stack"]:
        assert sum(stack.values()) == stats["cycles"]
    cause, *registers = struct.unpack_from("<QQQdQ", done.stdout)
    return Result(CAUSES[cause], *registers, done.stdout[128:], stats, stats["coproc"], done.stderr)
