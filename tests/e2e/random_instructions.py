"""Writes seeded RV64GC programs, in assembly so that the encodings are the assembler's.

A program is a series of episodes. Each fills the registers, runs random instructions and prints a
record of the registers, of some results on the way, and of the memory that it may write. Only gp
is kept back: it points at a page boundary in the middle of that memory.
"""
import random

# Offsets from gp. The record runs from the first to the last.
REGISTERS, LOG, SANDBOX, RECORD_END = -2048, -1536, -256, 256
RECORD_SIZE = RECORD_END - REGISTERS
LAPS_LEFT = RECORD_END

INTEGERS = [f"x{number}" for number in range(32) if number != 3]
FLOATS = [f"f{number}" for number in range(32)]
FORMATS = {"s": (8, 23), "d": (11, 52)}  # bits of exponent and of fraction
ROUNDINGS = ["rne", "rtz", "rdn", "rup", "rmm"]
SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}


def both_formats(*patterns):
    return [(pattern.format(suffix), suffix) for pattern in patterns for suffix in FORMATS]


# Operands are integer (x) or floating-point (f) registers, a rounding mode (m), or a range.
INTEGER_FORMS = [
    *((name, "xxx") for name in """add sub sll slt sltu xor srl sra or and addw subw sllw srlw sraw
      mul mulh mulhsu mulhu div divu rem remu mulw divw divuw remw remuw""".split()),
    *((name, ["x", "x", range(-2048, 2048)])
      for name in "addi slti sltiu xori ori andi addiw".split()),
    *((name, ["x", "x", range(64)]) for name in ("slli", "srli", "srai")),
    *((name, ["x", "x", range(32)]) for name in ("slliw", "srliw", "sraiw")),
    *((name, ["x", range(1 << 20)]) for name in ("lui", "auipc")),
]
FLOAT_FORMS = [
    *((name, suffix, operands) for operands, patterns in {
        "ffffm": ["fmadd.{}", "fmsub.{}", "fnmsub.{}", "fnmadd.{}"],
        "fffm": ["fadd.{}", "fsub.{}", "fmul.{}", "fdiv.{}"],
        "ffm": ["fsqrt.{}"],
        "fff": ["fsgnj.{}", "fsgnjn.{}", "fsgnjx.{}", "fmin.{}", "fmax.{}"],
        "xff": ["feq.{}", "flt.{}", "fle.{}"],
        "xf": ["fclass.{}"],
        "xfm": ["fcvt.w.{}", "fcvt.wu.{}", "fcvt.l.{}", "fcvt.lu.{}"],
        "fxm": ["fcvt.{}.w", "fcvt.{}.wu", "fcvt.{}.l", "fcvt.{}.lu"],
    }.items() for name, suffix in both_formats(*patterns)),
    ("fcvt.s.d", "d", "ffm"), ("fcvt.d.s", "s", "ffm"),
    ("fmv.x.w", "s", "xf"), ("fmv.x.d", "d", "xf"), ("fmv.w.x", "s", "fx"), ("fmv.d.x", "d", "fx"),
]

SHORT_INTEGERS, SHORT_FLOATS = INTEGERS[7:15], FLOATS[8:16]
NOT_ZERO = INTEGERS[1:]
SMALL = range(-32, 32)
COMPRESSED_FORMS = [
    ("c.addi4spn", [SHORT_INTEGERS, ["x2"], range(4, 1024, 4)]),
    ("c.addi16sp", [["x2"], [16 * step for step in SMALL if step]]),
    ("c.addi", [NOT_ZERO, [value for value in SMALL if value]]),
    ("c.addiw", [NOT_ZERO, SMALL]),
    ("c.li", [INTEGERS, SMALL]),
    ("c.lui", [INTEGERS[:2] + INTEGERS[3:], [value % (1 << 20) for value in SMALL if value]]),
    ("c.slli", [INTEGERS, range(1, 64)]),
    ("c.andi", [SHORT_INTEGERS, SMALL]),
    ("c.nop", []),
    *((name, [SHORT_INTEGERS, range(1, 64)]) for name in ("c.srli", "c.srai")),
    *((name, [INTEGERS, NOT_ZERO]) for name in ("c.mv", "c.add")),
    *((name, [SHORT_INTEGERS] * 2) for name in "c.sub c.xor c.or c.and c.subw c.addw".split()),
]

# The data registers, base registers and offsets that each load or store can encode.
ACCESS_FORMS = [
    *((name, INTEGERS, NOT_ZERO, range(-1700, 1700))
      for name in "lb lh lw ld lbu lhu lwu sb sh sw sd".split()),
    *((name, FLOATS, NOT_ZERO, range(-1700, 1700)) for name in ("flw", "fld", "fsw", "fsd")),
    *((name, SHORT_INTEGERS, SHORT_INTEGERS, range(0, 128, 4)) for name in ("c.lw", "c.sw")),
    *((name, SHORT_INTEGERS, SHORT_INTEGERS, range(0, 256, 8)) for name in ("c.ld", "c.sd")),
    *((name, SHORT_FLOATS, SHORT_INTEGERS, range(0, 256, 8)) for name in ("c.fld", "c.fsd")),
    *((name, NOT_ZERO, ["x2"], range(0, 256, 4)) for name in ("c.lwsp", "c.swsp")),
    *((name, NOT_ZERO, ["x2"], range(0, 512, 8)) for name in ("c.ldsp", "c.sdsp")),
    *((name, FLOATS, ["x2"], range(0, 512, 8)) for name in ("c.fldsp", "c.fsdsp")),
]
ATOMICS = "amoswap amoadd amoxor amoand amoor amomin amomax amominu amomaxu".split()
BRANCHES = "beq bne blt bge bltu bgeu c.beqz c.bnez".split()


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.lines = []
        self.constants = []
        self.mnemonics = set()
        self.labels = 0
        self.logged = 0
        self.log_chance = self.refill_chance = 0
        self.favourites = {"x": INTEGERS, "f": FLOATS}

    def chance(self, probability):
        return self.random.random() < probability

    def bits(self):
        """Long runs of ones and zeros make carries, ties and limits likely."""
        value = self.choice([0, 0, -1, self.random.getrandbits(64)])
        for _ in range(self.random.randrange(3)):
            value ^= (1 << self.choice([31, 32, 63, self.random.randrange(64)])) - 1
        return (value + self.choice([0, 0, 0, 1, -1])) % (1 << 64)

    def float_bits(self, suffix):
        exponent_bits, fraction_bits = FORMATS[suffix]
        top = (1 << exponent_bits) - 1
        bias = top // 2
        centre = self.choice([0, top, bias // 2, bias, bias, bias, bias + 31, bias + 63,
                              bias - 126, bias + 127])
        spread = self.choice([1, 2, fraction_bits + 3])
        exponent = min(max(centre + self.random.randint(-spread, spread), 0), top)
        value = (self.random.getrandbits(1) << exponent_bits | exponent) << fraction_bits
        value |= self.bits() % (1 << fraction_bits)
        if suffix == "s":
            value |= (0xffffffff if self.chance(0.97) else self.bits() >> 32) << 32
        return value

    def register(self, kind):
        """Mostly one of a few, so that neighbouring instructions depend on each other."""
        everyone = INTEGERS if kind == "x" else FLOATS
        return self.choice(self.favourites[kind] if self.chance(0.7) else everyone)

    def pointer(self):
        return self.choice(NOT_ZERO)

    def emit(self, mnemonic, *operands):
        self.mnemonics.add(mnemonic)
        line = f"{mnemonic} {', '.join(map(str, operands))}"
        compressed = mnemonic.startswith("c.")
        self.lines.append(f".option rvc; {line}; .option norvc" if compressed else line)

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def place(self, label):
        self.lines.append(f"{label}:")

    def fill(self, register, suffix=None):
        address = f"constants + {8 * len(self.constants)}"
        if register in FLOATS:
            self.constants.append(self.float_bits(suffix or self.choice("sd")))
            self.lines.append(f"fld {register}, {address}, {self.pointer()}")
        elif register != "x0":
            self.constants.append(self.bits())
            self.lines.append(f"ld {register}, {address}")

    def save(self, register, offset):
        self.lines.append(f"{'fsd' if register in FLOATS else 'sd'} {register}, {offset}(gp)")

    def log(self, register):
        """Keeps a result that a later instruction might overwrite."""
        if self.chance(self.log_chance):
            self.save(register, LOG + 8 * self.logged % (SANDBOX - LOG))
            self.logged += 1

    def operand(self, kind):
        if kind == "m":
            return self.choice([*ROUNDINGS, "rtz", *["dyn"] * 6])
        if kind in ("x", "f"):
            return self.register(kind)
        return self.choice([kind[0], kind[-1]] if self.chance(0.15) else kind)

    def compute(self, name, kinds, suffix=None):
        operands = [self.operand(kind) for kind in kinds]
        for source in operands[1:]:
            if source in INTEGERS + FLOATS and self.chance(self.refill_chance):
                self.fill(source, suffix)
        self.emit(name, *operands)
        if operands:
            self.log(operands[0])

    def integer(self):
        self.compute(*self.choice(INTEGER_FORMS))

    def compressed(self):
        self.compute(*self.choice(COMPRESSED_FORMS))

    def floating(self):
        name, suffix, kinds = self.choice(FLOAT_FORMS)
        self.compute(name, kinds, suffix)
        if self.chance(self.log_chance):
            flags = self.pointer()
            self.emit("csrrci", flags, "fflags", self.choice([30, 30, 31]))
            self.log(flags)

    def address(self, alignment=1):
        reach = self.choice([16, RECORD_END - 8])
        return self.random.randrange(-reach, reach, alignment)

    def access(self):
        name, data, bases, offsets = self.choice(ACCESS_FORMS)
        value, base, offset = self.choice(data), self.choice(bases), self.operand(offsets)
        if self.chance(0.2):
            self.emit("andi", base, self.register("x"), 127)
            self.emit("add", base, base, "gp")
            self.emit("addi", base, base, -64 - offset)
        else:
            self.emit("addi", base, "gp", self.address(self.choice([1, 8])) - offset)
        self.emit(name, value, f"{offset}({base})")
        self.log(value)

    def atomic_access(self, name, width, base, *registers):
        self.mnemonics.add(f"{name}.{width}")
        ordering = self.choice(["", ".aq", ".rl", ".aqrl"])
        self.emit(f"{name}.{width}{ordering}", *registers, f"({base})")
        self.log(registers[0])

    def atomic(self):
        width, base = self.choice("wd"), self.pointer()
        self.emit("addi", base, "gp", self.address(SIZES[width]))
        self.atomic_access(self.choice(ATOMICS), width, base, *map(self.register, "xx"))

    def reservation(self):
        """A store-conditional succeeds only as the first after a load-reserved of its address."""
        width = self.choice("wd")
        base, result = self.random.sample(NOT_ZERO, 2)
        self.emit("addi", base, "gp", self.address(SIZES[width]))
        self.atomic_access("lr", width, base, self.choice([result, "x0"]))
        if self.chance(0.2):
            self.emit("xori", base, base, 128)
        if self.chance(0.3):
            self.atomic_access("sc", width, base, result, self.register("x"))
        self.atomic_access("sc", width, base, *map(self.register, "xx"))

    def control_register(self):
        name = self.choice(["csrrw", "csrrs", "csrrc"])
        register, result = self.choice(["fflags", "frm", "fcsr"]), self.register("x")
        if self.chance(0.5):
            self.emit(name, result, register, self.register("x"))
        else:
            self.emit(name + "i", result, register, self.random.randrange(32))
        self.log(result)
        if register != "fflags":
            self.set_rounding()

    def set_rounding(self):
        """Also follows each random write, as a reserved mode would end the program."""
        mode, old = self.choice([0, 0, 0, 0, 1, 2, 3, 4]), self.pointer()
        if self.chance(0.5):
            self.emit("csrrwi", old, "frm", mode)
        else:
            self.emit("addi", old, "x0", mode << 5 | self.random.randrange(32))
            self.emit("csrrw", old, "fcsr", old)
        self.log(old)

    def fence(self):
        self.emit(*self.choice([["fence", "rw", "w"], ["fence", "iorw", "iorw"], ["fence.tso"],
                                ["fence.i"]]))

    def branch_to(self, label):
        name = self.choice(BRANCHES)
        compressed = name.startswith("c.")
        sources = [self.choice(SHORT_INTEGERS)] if compressed else map(self.register, "xx")
        self.emit(name, *sources, label)

    def jump_to(self, label):
        name = self.choice(["jal", "jal", "c.j", "c.j", "jalr", "c.jr", "c.jalr"])
        link, base = self.choice(["x0", "x0", "x1", self.register("x")]), self.pointer()
        if name == "jal":
            self.emit(name, link, label)
        elif name == "c.j":
            self.emit(name, label)
        else:
            offset = self.random.randrange(-2048, 2048) if name == "jalr" else 0
            odd = self.random.randrange(2)  # the jump clears the lowest bit
            self.lines.append(f"lla {base}, {label} + {odd - offset}")
            self.emit(name, *([link, f"{offset}({base})"] if name == "jalr" else [base]))

    def straight(self, count):
        steps = [self.integer, self.compressed, self.floating, self.access, self.atomic,
                 self.reservation, self.control_register, self.fence]
        for step in self.random.choices(steps, [25, 12, 35, 18, 4, 2, 3, 0.3], k=count):
            step()

    def arm(self):
        self.straight(self.random.randrange(4))
        if self.chance(0.1):
            self.detour()

    def detour(self):
        """An if, an if-else, or an if whose body lies behind its branch."""
        middle, test, end = self.label(), self.label(), self.label()
        shape = self.choice(["if", "if", "if", "else", "behind"])
        if shape == "behind":
            self.jump_to(test)
            self.place(middle)
            self.arm()
            self.jump_to(end)
            self.place(test)
            self.branch_to(middle)
        else:
            self.branch_to(middle)
            self.arm()
            if shape == "else":
                self.jump_to(end)
            self.place(middle)
            if shape == "else":
                self.arm()
        self.place(end)

    def print_record(self):
        for index, register in enumerate(INTEGERS + FLOATS):
            self.save(register, REGISTERS + 8 * index)
        self.lines.append("frcsr a0")
        self.save("a0", LOG - 8)
        self.lines.append(f"li a0, 1; addi a1, gp, {REGISTERS}; li a2, {RECORD_SIZE}; li a7, 64")
        self.emit("ecall")

    def episode(self):
        self.place(f"episode_{self.labels}")
        self.logged = 0
        self.log_chance = self.choice([0, 0.3, 1])
        self.refill_chance = self.choice([0, 0.3, 0.9])
        self.favourites = {"x": self.random.sample(INTEGERS, 5), "f": self.random.sample(FLOATS, 5)}
        for register in FLOATS + INTEGERS:
            self.fill(register)
        again, counter = self.label(), self.pointer()
        self.lines.append(f"li {counter}, {self.choice([1, 1, 3, 20])}")
        self.save(counter, LAPS_LEFT)
        self.place(again)
        for _ in range(8):
            self.straight(self.random.randrange(16))
            self.detour()
        self.lines.append(f"ld {counter}, {LAPS_LEFT}(gp); addi {counter}, {counter}, -1")
        self.save(counter, LAPS_LEFT)
        self.lines.append(f"beqz {counter}, 1f; j {again}; 1:")
        self.print_record()

    def program(self, episodes, ending="li a0, 0; li a7, 93; ecall"):
        for _ in range(episodes):
            self.episode()
        sandbox = [self.bits() for _ in range(SANDBOX, RECORD_END, 8)]
        return "\n".join([
            ".option norvc; .globl _start; _start: lla gp, middle", *self.lines,
            ".option rvc", ending,
            f".data; .balign 4096; .zero {4096 + SANDBOX}",
            *(f".8byte {value:#x}" for value in sandbox),
            f".set middle, . - {RECORD_END}; .zero 8",
            "constants:", *(f".8byte {value:#x}" for value in self.constants), ""])


def describe(offset):
    """Names a byte of a program's output."""
    episode, offset = divmod(offset, RECORD_SIZE)
    names = [*INTEGERS, *FLOATS, "fcsr"]
    place = names[offset // 8] if offset // 8 < len(names) else f"{offset + REGISTERS}(gp)"
    return f"episode {episode}, {place}"
