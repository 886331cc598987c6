"""Random instruction sequences leave the same registers, flags and memory as under qemu.

SPMT_RANDOM_PROGRAMS=1000 runs a longer campaign.
"""
import os
import re
import resource
import signal

import pytest

from random_instructions import RECORD_SIZE, Generator, describe
from tools import ROOT, assemble, qemu, run, simulate

PROGRAMS = int(os.environ.get("SPMT_RANDOM_PROGRAMS", 6))
EPISODES = 60
CUSTOM_0 = 0x0b

FAULTS = {
    "ebreak": (".option norvc; ebreak", signal.SIGTRAP),
    "compressed ebreak": ("c.ebreak", signal.SIGTRAP),
    "all zeros": (".2byte 0", signal.SIGILL),
    "reserved static rounding": (".insn r 0x53, 5, 1, f0, f0, f0", signal.SIGILL),
    "reserved dynamic rounding": ("fsrmi 5; fadd.d f0, f0, f0, dyn", signal.SIGILL),
    "privileged register": ("csrr a0, mstatus", signal.SIGILL),
    "write to a counter": ("csrw cycle, a0", signal.SIGILL),
    "misaligned atomic": ("addi a0, gp, 2; amoadd.w a0, a0, (a0)", signal.SIGBUS),
    "misaligned reservation": ("addi a0, gp, 4; lr.d a0, (a0)", signal.SIGBUS),
    "unmapped load into x0": ("ld x0, 8(x0)", signal.SIGSEGV),
    "store to code": ("auipc a0, 0; sw a0, 0(a0)", signal.SIGSEGV),
    "jump to data": ("jr gp", signal.SIGSEGV),
}

# The compressed instructions of RV64C, from the specification's opcode map.
COMPRESSED = """addi4spn fld lw ld fsd sw sd nop addi addiw li addi16sp lui srli srai andi sub xor
    or and subw addw j beqz bnez slli fldsp lwsp ldsp jr mv ebreak jalr add fsdsp swsp sdsp"""


def without_core_dump():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def first_difference(actual, expected):
    for offset in range(0, len(expected), 8):
        got, wanted = (output[offset:offset + 8][::-1].hex() for output in (actual, expected))
        if got != wanted:
            return f"{describe(offset)}: {got or 'nothing'}, but qemu has {wanted}"
    return None if actual == expected else "more output than qemu"


def compare(program, episodes, fault=0, settings=None):
    expected = qemu(program, preexec_fn=without_core_dump)
    assert (expected.status, len(expected.stdout)) == (-fault, episodes * RECORD_SIZE)
    for flags in (["--functional"], []):
        done = simulate(program, flags=flags, settings=settings)
        assert first_difference(done.stdout, expected.stdout) is None, (flags, done.stderr)
        assert done.status == (128 + fault if fault else 0), (flags, done.stderr)


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program_ends_as_under_qemu(seed, tmp_path):
    # The machine shapes the schedule, which must never change a result.
    machines = [{}, {"core.predication_limit": 16}, {"core.issue_width": 2, "l1d.size": 256}]
    program = assemble(tmp_path / "random", Generator(seed).program(EPISODES))
    compare(program, EPISODES, settings=machines[seed % len(machines)])


@pytest.mark.parametrize("name", FAULTS)
def test_fault_raises_the_same_signal_as_under_qemu(name, tmp_path):
    ending, fault = FAULTS[name]
    text = Generator(name).program(1, f"{ending}; li a0, 0; li a7, 93; ecall")
    compare(assemble(tmp_path / "fault", text), 1, fault)


def standard_instructions():
    """The mnemonics of the simulator's table, less our own extension and the pseudo-operations."""
    table = run("clang-19", "-E", "-P", "-xc", "-DROW(name, mnemonic, bits, ...)=@mnemonic@bits@",
                ROOT / "isa" / "instructions.def")
    assert table.status == 0, table.stderr
    for mnemonic, bits in re.findall(r"@(.*?)@(.*?)@", table.stdout.decode()):
        opcode = int(re.findall(r"\w+", bits)[-1], 0)
        if opcode not in (0, CUSTOM_0):
            yield re.sub(r'[" ]', "", mnemonic)


def test_the_programs_cover_every_standard_instruction():
    generator = Generator(0)
    generator.program(EPISODES)
    faulting = {word for ending, _ in FAULTS.values() for word in ending.split()}
    standard = set(standard_instructions())
    assert {"add", "amomaxu.d", "fcvt.lu.s"} <= standard
    standard |= {f"c.{name}" for name in COMPRESSED.split()}
    assert standard - generator.mnemonics == {"ebreak", "c.ebreak"} <= faulting
