"""No code, however wild, brings the simulator down: every core runs seeded random words."""
import os
import random

import pytest
from test_speculation_hardware import random_machine, simulate_both_ways
from tools import assemble

PROGRAMS = int(os.environ.get("SPMT_WILD_PROGRAMS", 12))

# Registers start as core masks, data addresses and code addresses. A handler steps over each fault,
# and a timer ends the run. Nothing here can make a system call, bar the handler's return.
PROGRAM = """
    .option norvc
    .globl _start
_start:
    lla a0, own_stack
    li a1, 0
    li a7, 132  # sigaltstack
    ecall
    .irp signal, 4, 5, 7, 11
    li a0, \\signal
    lla a1, action
    li a2, 0
    li a3, 8
    li a7, 134  # rt_sigaction
    ecall
    .endr
    li a0, 0
    lla a1, timer
    li a7, 103  # setitimer
    ecall
    li t0, -1
    lla t1, worker
    .insn r 0x0b, 0, 5, x0, t0, t1
    j fill
worker:
    .insn r 0x0b, 0, 8, t0, x0, x0
    .insn r 0x0b, 0, 1, x0, t0, x0
fill:
    .irp r, 1, 2, 3, 4
    li x\\r, \\r
    .endr
    .irp r, 5, 6, 7, 8, 9, 10, 11, 12
    lla x\\r, data + 2048 + 100 * \\r
    .endr
    .irp r, 13, 14, 15
    lla x\\r, wild + 64 * \\r
    .endr
wild:
    {words}
    j fill
handler:
    rdcycle t0
    andi t0, t0, 1020
    lla t1, wild
    add t1, t1, t0
    sd t1, 176(a2)  # the pc to resume at
    ret
    .data
own_stack: .8byte stack, 0, 65536
action: .8byte handler, 0x08000004, 0
timer: .8byte 0, 0, 0, 100
    .bss
data: .zero 8192
stack: .zero 65536
"""

MEMORY_AND_ARITHMETIC = [0x03, 0x07, 0x13, 0x23, 0x27, 0x2f, 0x33, 0x3b, 0x43, 0x53, 0x0f]


def random_word(rng):
    rd, rs1, rs2 = rng.choice([0, *range(16, 32)]), rng.randrange(20), rng.randrange(20)
    kind = rng.random()
    if kind < 0.12:
        funct7 = rng.choice([1, 2, 3, 4, 4, 4, 5, 6, 6, 7])
        rs1 = 0 if funct7 in (2, 3) else rng.randrange(5)
        rs2 = rng.choice([13, 14, 15, rs2]) if funct7 in (5, 6) else 0
        return funct7 << 25 | rs2 << 20 | rs1 << 15 | (rd if funct7 in (1, 7) else 0) << 7 | 0x0b
    if kind < 0.2:
        return rs2 << 20 | rs1 << 15 | rng.randrange(8) << 12 | rng.randrange(8) << 9 | 0x63
    if kind < 0.22:
        return rng.randrange(1, 4) << 20 | rs1 << 15 | rng.randrange(1, 8) << 12 | rd << 7 | 0x73
    if kind < 0.24:
        return rng.getrandbits(32) & ~0x40
    return (rng.choice([0, 1]) << 25 | rs2 << 20 | rng.randrange(5, 13) << 15
            | rng.randrange(4) << 12 | rd << 7 | rng.choice(MEMORY_AND_ARITHMETIC))


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_the_run_ends_in_order_and_lockstep_agrees(tmp_path, seed):
    rng = random.Random(seed)
    words = "\n".join(f".4byte {random_word(rng)}" for _ in range(400))
    program = assemble(tmp_path / "wild", PROGRAM.format(words=words))
    done = simulate_both_ways(program, settings=random_machine(rng))
    assert done.stats["outcome"] in ("faulted", "deadlock"), done.stderr
    assert done.stats["tls"]["spawned"] > 0
