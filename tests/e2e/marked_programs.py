"""Assembly programs with SpMT's markers placed by hand, or at random."""
import random

MEMORY_BYTES = 4096

# A program runs `main`, then writes out its registers and the memory that gp points at.
FRAME = """
    .macro marker kind, point, target=0
99: slti x0, x0, \\kind
    .pushsection .spmt.markers, "", @progbits
    .2byte 2, 48, \\kind, 2
    .4byte \\point, 0
    .8byte 99b, \\target
    .4byte \\point, 0
    .asciz "by_hand"
    .popsection
    .endm
    .macro spawn point, target
    marker 4, \\point, \\target
    .endm
    .macro join point
    marker 5, \\point
    .endm
    .macro cancel point
    marker 6, \\point
    .endm
    .macro work trips
    li t6, \\trips
98: addi t6, t6, -1
    bnez t6, 98b
    .endm

    .globl _start
_start:
    lla gp, memory
    {main}
    .irp n, 8, 9, 10, 11, 12, 13, 18, 19, 20, 21
    sd x\\n, -8 * \\n(gp)
    fsd f\\n, -8 * \\n - 256(gp)
    .endr
    frflags a0
    sd a0, -8(gp)
    li a0, 1
    addi a1, gp, -512
    li a2, 512 + {memory_bytes}
    li a7, 64
    ecall
    li a0, 0
    li a7, 94
    ecall
    {rest}
    .bss
    .balign 4096
    .zero 4096
memory:
    .zero 1 << 20
"""


def marked_program(main, rest=""):
    return FRAME.format(main=main, rest=rest, memory_bytes=MEMORY_BYTES)


class RandomProgram:
    """Loops, branches and calls over a few registers and bytes, so that threads often collide.

    A marker may never change a result, so they go anywhere, and preludes compute nonsense.
    """

    SAVED = ["s0", "s1", "s2", "s3"]
    INTEGERS = ["a0", "a1", "a2", "a3", *SAVED]
    FLOATS = ["fa0", "fa1", "fs0"]
    FUNCTIONS = 4

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = 0
        self.preludes = []
        self.span = self.random.choice([24, 200, 2000])
        self.sharing = self.random.choice([0.02, 0.2, 0.6])

    def label(self):
        self.labels += 1
        return self.labels

    def integer(self):
        return self.random.choice(self.INTEGERS)

    def access(self):
        pick = self.random.choice
        offset = self.random.randrange(self.span) & pick([-8, -8, -4, -1])
        operation = pick(["ld", "lw", "lbu", "lh", "sd", "sw", "sb", "sh", "sd", "ld"])
        if self.random.random() < 0.3:
            # Lines of one set, so that small caches overflow.
            return (f"andi t0, {self.integer()}, 15; slli t0, t0, 12; add t0, t0, gp; "
                    f"{operation} {self.integer()}, {offset}(t0)")
        return f"{operation} {self.integer()}, {offset}(gp)"

    def operation(self):
        pick, reg = self.random.choice, self.integer
        if self.random.random() < self.sharing:
            return self.access()
        number = self.random.randrange(-50, 50)
        return pick([
            f"li {reg()}, {number}", f"li {reg()}, {number}", f"addi {reg()}, {reg()}, {number}",
            f"{pick(['add', 'xor', 'sub', 'mul'])} {reg()}, {reg()}, {reg()}",
            f"sd {reg()}, {8 * self.random.randrange(4)}(sp)",
            f"{pick(['ld', 'lw'])} {reg()}, {8 * self.random.randrange(4)}(sp)",
            f"work {self.random.randrange(1, 30)}", f"work {self.random.randrange(1, 30)}",
            f"fcvt.d.l {pick(self.FLOATS)}, {reg()}",
            f"fdiv.d {pick(self.FLOATS)}, {pick(self.FLOATS)}, {pick(self.FLOATS)}"])

    def rarity(self):
        reg = self.integer()
        return self.random.choice([
            f"amoadd.d {reg}, {self.integer()}, (gp)",
            f"lr.w t0, (gp); sc.w t0, {reg}, (gp); lw {reg}, 0(gp)",
            f"fsflags {reg}, zero", f"andi t0, {reg}, 3; fsrm t0",
            "li a0, 1; mv a1, gp; li a2, 8; li a7, 64; ecall"])

    def spawn(self, point, step=""):
        pick = self.random.random
        nonsense = [self.operation() for _ in range(self.random.randrange(3) * (pick() < 0.4))]
        if pick() < 0.03:
            nonsense.append(self.random.choice(["ld t0, 0(zero)", "j .", f"cancel {point}"]))
        self.preludes.append(f"P{point}: {'; '.join([*nonsense, step])}; j J{point}")
        return f"spawn {point}, P{point}"

    def statement(self, depth, level):
        kind, n = self.random.random(), self.label()
        if kind < 0.02:
            return self.rarity()
        if depth == 0 or kind < 0.45:
            return self.operation()
        if kind < 0.6 and level < self.FUNCTIONS:
            return f"call F{self.random.randrange(level, self.FUNCTIONS)}"
        body = self.statements(depth - 1, level)
        if kind < 0.7:
            return f"andi t0, {self.integer()}, 3; beqz t0, L{n}; {body}; L{n}:"
        if kind < 0.8:
            return f"{self.spawn(n)}; {body}; J{n}: join {n}"
        if kind < 0.88:
            cancel = f"cancel {n}" if self.random.random() < 0.8 else ""
            return (f"{self.spawn(n)}; {body}; andi t0, {self.integer()}, 3; bnez t0, J{n}; "
                    f"{cancel}; j L{n}; J{n}: join {n}; {self.operation()}; L{n}:")
        # The count lives on the stack, and the prelude may predict it.
        step = f"ld t0, {32 + 8 * depth}(sp); addi t0, t0, -1; sd t0, {32 + 8 * depth}(sp)"
        return (f"li t0, {self.random.randrange(1, 6)}; sd t0, {32 + 8 * depth}(sp); "
                f"J{n}: join {n}; {self.spawn(n, step * (self.random.random() < 0.7))}; {body}; "
                f"{step}; bnez t0, J{n}; cancel {n}")

    def statements(self, depth, level):
        return "\n".join(self.statement(depth, level) for _ in range(self.random.randrange(2, 5)))

    def function(self, number):
        saved = list(enumerate(["ra", *self.SAVED]))
        saves, restores = ("; ".join(f"{access} {reg}, {64 + 8 * i}(sp)" for i, reg in saved) +
                           f"; f{access} fs0, 104(sp)" for access in ("sd", "ld"))
        clears = "; ".join(f"sd zero, {8 * i}(sp)" for i in range(4))
        return (f"F{number}: addi sp, sp, -112; {saves}; {clears}; li s0, 1; li s1, 2\n"
                f"{self.statements(2, number + 1)}\n{restores}; addi sp, sp, 112; ret")

    def text(self):
        point = self.label()
        clears = "; ".join(f"sd zero, {8 * i}(sp)" for i in range(4))
        main = (f"li a0, 0; addi sp, sp, -64; {clears}; li s4, 60\n"
                f"J{point}: join {point}; addi s4, s4, -1; {self.spawn(point)}\n"
                f"{self.statements(3, 0)}\nbnez s4, J{point}; cancel {point}")
        functions = [self.function(number) for number in range(self.FUNCTIONS)]
        return marked_program(main, "\n".join([*functions, *self.preludes]))
