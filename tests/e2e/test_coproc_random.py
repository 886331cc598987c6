"""Random coprocessor threads on random machines. SPMT_SEEDS=FIRST-LAST runs more of them."""
import random

import pytest
from hand_threads import COPY_IN, SCRATCH, UNTOUCHED, WRITABLE, launch
from microbenchmark import dotted
from test_spice_random import FLAGS, QUICK_SEEDS, csmith_program, seeds
from tools import clang, outside_host, qemu, simulate, spmtcc

MACHINES = dict(
    cores=[1, 1, 3], core__bundled=["false", "true"], core__issue_width=[1, 2, 6],
    coproc__issue_width=[1, 2, 4, 6], coproc__load_ports=[1, 2], coproc__local_latency=[1, 4],
    coproc__predication_limit=[0, 4, 16], dma__setup_latency=[1, 200],
    dma__cycles_per_1000_bytes=[0, 600, 5000], dma__outstanding_bursts=[1, 4, 64],
    bus__width=[4, 16, 128], bus__latency=[1, 3], l2__size=["1KB", "256KB"],
    l3__size=["3KB", "1536KB"], memory__latency=[1, 141])
SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}


def random_machine(rng):
    return {key: rng.choice(values) for key, values in MACHINES.items() if rng.random() < 0.5}


def random_segments(rng):
    """They may overlap in main memory. Each is (offset in `data`, bytes, local address, access)."""
    segments, local = [], 0
    for _ in range(rng.randint(1, 6)):
        size = rng.choice([8, 13, 64, 300])
        access = rng.choice([COPY_IN, *3 * [COPY_IN | WRITABLE], WRITABLE, COPY_IN | SCRATCH])
        segments.append((rng.randrange(4400), size, local, access))
        local += size + rng.choice([0, 0, 5])
    rng.shuffle(segments)
    return segments


def in_assembly(segments):
    return [(f"data + {offset}", *rest) for offset, *rest in segments]


class Model:
    """Local memory, a byte at a time, as docs/coprocessor-hardware.md describes it."""

    def __init__(self, segments):
        self.segments, self.values, self.access, self.written = segments, {}, {}, set()
        for offset, size, local, access in segments:
            for i in range(size):
                self.access[local + i] = access
                if access & COPY_IN:
                    self.values[local + i] = UNTOUCHED[offset + i]

    def fault(self, addresses, stores):
        if any(at not in self.access for at in addresses):
            return "bounds"
        if stores:
            return "read_only" if any(self.access[at] == COPY_IN for at in addresses) else None
        return "undefined" if any(at not in self.values for at in addresses) else None

    def main_memory(self):
        data = bytearray(UNTOUCHED)
        for offset, size, local, access in self.segments:
            for i in range(size):
                if access & WRITABLE and local + i in self.written:
                    data[offset + i] = self.values[local + i]
        return bytes(data)


@pytest.mark.parametrize("seed", seeds(range(8)))
def test_random_accesses_do_what_a_model_of_local_memory_does(tmp_path, seed):
    rng = random.Random(seed)
    segments = random_segments(rng)
    model, lines, total, cause = Model(segments), [], 0, None
    for _ in range(300):
        letter, stores = rng.choice("bhwd"), rng.random() < 0.5
        address = rng.choice(list(model.access))
        addresses = range(address, address + SIZES[letter])
        cause = model.fault(addresses, stores)
        if cause and (seed % 2 or rng.random() < 0.97):
            cause = None
            continue
        lines.append(f"s{letter} a0, {address}(x0)" if stores else
                     f"l{letter}{'u' * (letter != 'd')} t0, {address}(x0); add a0, a0, t0")
        if cause:
            break
        if stores:
            model.values.update(zip(addresses, total.to_bytes(8, "little")))
            model.written.update(addresses)
        else:
            total = (total + int.from_bytes(map(model.values.get, addresses), "little")) % 2**64
    result = launch(tmp_path, "\n".join(lines), in_assembly(segments), registers="0, 0, 1, 0",
                    stack=16, settings=random_machine(rng))
    assert (result.cause, result.a0, result.data) == (
        (cause, 0, UNTOUCHED) if cause else (None, total, model.main_memory()))


def wild_instruction(rng):
    if rng.random() < 0.03:
        return f".4byte {rng.getrandbits(32) | 3}"
    a, b, c = (rng.choice(["x0", "t0", "t1", "a0", "sp", "ra"][:rng.choice([4, 4, 6])])
               for _ in range(3))
    return rng.choice([f"addi {a}, {b}, {rng.randrange(-4, 40)}", f"div {a}, {b}, {c}",
                       f"sb {a}, {rng.randrange(8)}({b})", f"lbu {a}, {rng.randrange(8)}({b})",
                       f"bltu {a}, {b}, . + {2 * rng.randrange(-8, 8)}", f"fcvt.w.d {a}, f0"])


@pytest.mark.parametrize("seed", seeds(range(8)))
def test_a_wild_thread_harms_nothing_and_lockstep_agrees(tmp_path, seed):
    rng = random.Random(seed)
    # Its first segment is the only one that may change, whatever the rest of the descriptor says.
    spoil = f"li t0, {rng.getrandbits(8)}; sb t0, {rng.choice([*range(40), *range(64, 84)])}(s9)"
    parts = dict(thread="\n".join(wild_instruction(rng) for _ in range(rng.randrange(30))),
                 segments=[("data", 200, 0, COPY_IN | WRITABLE), ("data + 300", 99, 200, COPY_IN)],
                 setup=rng.choice(["", spoil]),
                 settings={**random_machine(rng), "coproc__watchdog": 3000})
    fast, slow = (launch(tmp_path, **parts, flags=flags) for flags in ([], ["--lockstep"]))
    kept = 0 if fast.cause else 200
    assert fast.data[kept:] == UNTOUCHED[kept:]
    assert outside_host(fast.stats) == outside_host(slow.stats)


# Each is one statement of an unrolled loop, in which stores may sink past later trips' loads.
STATEMENTS = ["a[i + d] = a[i] + 1;", "a[i] = a[i + d] * 3;", "b[i] = a[i] / (d + 1);",
              "a[i + 2] ^= a[i];", "a[b[i] & 7] += i;", "((char *)a)[i + d] = (char)a[i / 4];",
              "b[i + n] = b[i] - b[i + n];", "f[i + d] = f[i] * 0.5 + b[i];", "b[i] = (int)f[i];"]


def random_loops(rng, count):
    kernels = "\n".join(
        f"""__attribute__((noinline)) void loop{k}(int *a, int *b, double *f, int n, int d) {{
            for (int i = 0; i < n; i++) {{ {" ".join(rng.sample(STATEMENTS, rng.randint(1, 3)))} }}
        }}""" for k in range(count))
    calls = " ".join(f"loop{k}(a, b, f, n, d); show();" for k in range(count))
    return f"""#include <stdio.h>
        #include <stdlib.h>
        int a[900], b[900]; double f[900];
        {kernels}
        __attribute__((optnone, noinline)) static void show(void) {{
            unsigned sum = 0;
            for (int i = 0; i < 900; i++) {{
                sum = sum * 31 + a[i] + 7 * b[i] + (int)f[i];
                a[i] = sum % 1000; b[i] = sum % 777; f[i] = sum % 99;
            }}
            printf("%u\\n", sum);
        }}
        __attribute__((optnone, noinline)) int main(int argc, char **argv) {{
            int *second = b;
            for (int d = 0; d < 6; d++) {{
                int n = atoi(argv[1]) + d, *b = argc > 2 && d % 2 ? a + d : second;
                {calls}
            }}
        }}"""


@pytest.mark.parametrize("seed", seeds([1]))
def test_random_loops_give_the_same_output_on_untrained_sizes_and_aliases(tmp_path, seed):
    rng = random.Random(seed)
    source = tmp_path / "loops.c"
    source.write_text(random_loops(rng, 10))
    flags = ["-fwrapv"] * (seed % 2)
    plain = clang(tmp_path / "plain", source, *flags)
    program = spmtcc(tmp_path / "loops", source, *flags, "--tls=coproc", "--everywhere",
                     "--train=50")
    for arguments, machine in ([50], {}), ([1], {}), ([400, "alias"], random_machine(rng)):
        done = simulate(program, *arguments, flags=["--config=soc-coproc", "--check"],
                        settings=dotted(machine))
        assert (done.status, done.stdout) == (0, qemu(plain, *arguments).stdout), done.stderr
        assert done.stats["coproc"]["activations"] > done.stats["coproc"]["aborts"]


@pytest.mark.parametrize("seed", seeds(QUICK_SEEDS[:2]))
def test_a_csmith_program_keeps_its_checksum(tmp_path, seed):
    source, expected = csmith_program(tmp_path, seed)
    program = spmtcc(tmp_path / "threads", source, *FLAGS, "--tls=coproc", "--everywhere",
                     *["--train="] * (seed % 4 != 0))
    done = simulate(program, flags=["--config=soc-coproc", "--check"],
                    settings=dotted(random_machine(random.Random(seed))))
    assert (done.status, done.stdout) == (0, expected), done.stderr
    assert done.stats["coproc"]["activations"] > 0 or seed not in QUICK_SEEDS
