"""SpMT on random machines. SPMT_SEEDS=FIRST-LAST runs more of them.

No marker may change what a program does, so besides spmtcc's there are markers strewn at random."""
import random
import re
import subprocess
import tempfile
from dataclasses import dataclass

import pytest
from test_speculation_hardware import random_machine
from test_spice_random import FLAGS as CSMITH_FLAGS
from test_spice_random import seeds
from test_workloads import WORKLOADS, compiler_inputs
from tools import CLANG, GUEST, ROOT, build, clang, outside_host, qemu, run, simulate, spmtcc

PRESETS = ["itanium2-cmp", "spmt-ooo"]


@dataclass
class Guest:
    inputs: list
    arguments: list
    prints_clocks: bool = False


def workload(rng, folder):
    row = rng.choice(WORKLOADS)
    return Guest(compiler_inputs(row), row["test"].split())


def scenario(rng, folder):
    source = GUEST / "spice" / rng.choice(["effects.c", "effects.c", "live_ins.c", "classics.c"])
    return Guest([source], [rng.choice(re.findall(r"ENTRY\((\w+)\),", source.read_text()))])


def system_user(rng, folder):
    return rng.choice([
        Guest([GUEST / "process" / "memory.c"], []),
        Guest([GUEST / "process" / "signals.c"], []),
        Guest([GUEST / "cli" / "hard_to_shadow.c"], [], prints_clocks=True),
        Guest([GUEST / "roi" / "ways_out.c", f"-I{ROOT / 'compiler-support' / 'include'}"],
              [rng.choice(["timer", "longjmp", "recursion", "exit"])], prints_clocks=True)])


def csmith_program(rng, folder):
    source = folder / "random.c"
    source.write_bytes(run("csmith", "--seed", rng.randrange(10 ** 6), cwd=folder).stdout)
    # Unoptimised, because an optimiser may or may not delete an endless loop.
    plain = clang(folder / "plain", source, *CSMITH_FLAGS, "-O0")
    try:
        subprocess.run(["qemu-riscv64", plain], capture_output=True, timeout=0.3)
    except subprocess.TimeoutExpired:
        pytest.skip("Csmith does not promise that a program ends")
    return Guest([source, *CSMITH_FLAGS], [])


class Strewer:
    """Puts markers into a compiler's assembly: round loops and calls, and anywhere at all."""

    def __init__(self, rng):
        self.rng = rng
        self.density = rng.choice([0.1, 0.4, 0.9])
        self.points = self.labels = 0

    def marker(self, kind, target="0"):
        self.labels += 1
        return f""".Lstrewn{self.labels}: slti x0, x0, {kind}
            .pushsection .spmt.markers, "", @progbits
            .2byte 2, 48, {kind}, 2
            .4byte {self.points}, 0
            .8byte .Lstrewn{self.labels}, {target}
            .4byte {self.points}, {self.points % 3}
            .asciz "strewn."
            .popsection\n"""

    def spans(self, lines, code):
        """Pairs of a spawn's line and its join's."""
        labels = {line.split(":")[0]: at for at, line in enumerate(lines) if line.startswith(".L")}
        for index, at in enumerate(code[:-1]):
            words = lines[at].split()
            if words[0] in ("call", "jalr"):
                yield code[max(index - self.rng.randrange(4), 0)], code[index + 1]
            elif labels.get(words[-1], at) < at and words[0][0] in "bj":
                top = [line for line in code if line > labels[words[-1]]]
                yield self.rng.choice(top[:4]), top[0]
            elif self.rng.random() < 0.03:
                yield at, self.rng.choice(code[index:])

    def function(self, text):
        lines = [line.split("#")[0].rstrip() + "\n" for line in text.splitlines()]
        # An auipc and a mark of spmt_roi.h must stay with their labels.
        code = [at for at, line in enumerate(lines)
                if re.match(r"\t(?!auipc|slti\tzero)[a-z]", line)]
        before = {at: "" for at in code}
        for spawn, join in self.spans(lines, code):
            if self.rng.random() > self.density:
                continue
            self.points += 1
            before[join] += self.marker(5)
            # A prelude is nothing, or whatever happens to lie there.
            start = self.rng.choice(6 * [None] + [spawn, self.rng.choice(code)])
            target = f".Lstrewn{self.labels}" if start is None else f".Lprelude{self.points}"
            before[spawn] += self.marker(4, target)
            if start is not None:
                before[start] += f"{target}:\n"
            if self.rng.random() < 0.2:
                before[self.rng.choice(code)] += self.marker(6)
        return "".join(before.get(at, "") + line for at, line in enumerate(lines))

    def build(self, folder, inputs):
        flags = [word for word in inputs if str(word).startswith("-")]
        level = self.rng.choice(["-O0", "-O1", "-O2", "-O2", "-Os"])
        files = []
        for source in (word for word in inputs if word not in flags):
            files.append(build([*CLANG, "-S", "-w", "-Qunused-arguments", level],
                               folder / f"{source.stem}.s", source, *flags))
            files[-1].write_text(re.sub(r"(?s)\t\.cfi_startproc.*?\.Lfunc_end",
                                        lambda match: self.function(match[0]).rstrip(),
                                        files[-1].read_text()))
        return clang(folder / "program", *files, "-lm")


def random_settings(rng):
    settings = random_machine(rng) if rng.random() < 0.6 else {}
    choices = {
        "cores": [1, 2, 2, 3, 4, 4, 6, 8, 16],
        "spmt.threads": [2, 3, 8, 64, 64],
        "spmt.spawn_depth": [0, 1, 2, 64, 64],
        "spmt.finished_threads": [0, 1, 4, 64],
        "spmt.assign_latency": [0, 6, 50],
        "spmt.preempt_latency": [0, 6, 50],
        "spmt.value_entries": [0, 3, 4096, 4096],
        "spmt.dependence_entries": [0, 2, 1024, 1024],
        "spmt.watched_loads": [1, 8, 16],
        "spmt.deferred_saves": [0, 2, 32, 32],
        "spmt.throttle_entries": [0, 0, 5, 1024],
        "spmt.throttle_distance": [1, 16, 128],
    }
    return settings | {key: rng.choice(values) for key, values in choices.items()}


def random_part(rng, guest, program):
    """Options for what to time: perhaps a function that the sources name, which may never run."""
    named = re.findall(r"(\w+)\(", guest.inputs[0].read_text())
    symbols = re.findall(r" [tT] (\w+)", run("llvm-nm-19", program).stdout.decode())
    function = rng.choice([name for name in named if name in symbols])
    return [f"--skip={rng.choice([0, 0, 0, 10 ** 4])}",
            f"--max-instructions={rng.choice([10 ** 5, 10 ** 6])}",
            *rng.choice([[], [], [], [f"--roi={function}"]])]


def check_run(rng, guest, program):
    def fresh():
        return tempfile.mkdtemp(dir=program.parent)

    flags = ["--config", rng.choice(PRESETS), *random_part(rng, guest, program),
             *(f"--set={key}={value}" for key, value in random_settings(rng).items())]
    print("spmtsim --check", *flags, program, *guest.arguments)
    done = simulate(program, *guest.arguments, flags=["--check", *flags], cwd=fresh())
    stats = done.stats
    assert stats and stats["outcome"] in ("exited", "faulted", "limit"), done.stderr[:300]
    if stats["outcome"] != "limit" and not guest.prints_clocks:
        expected = qemu(program, *guest.arguments, cwd=fresh())
        assert done.stdout == expected.stdout
        assert expected.status in (done.status, 128 - done.status)
        counted = simulate(program, *guest.arguments, flags=["--functional", *flags],
                           cwd=fresh())
        assert stats["instructions"] == counted.stats["instructions"]
    for core in stats["cores"]:
        assert min(core["cycle_stack"].values()) >= 0
        assert sum(core["cycle_stack"].values()) == stats["cycles"]
    for threads in (stats["tls"], *stats["spawns"]):
        assert threads["spawned"] == threads["committed"] + threads["squashed"]
    clocked = simulate(program, *guest.arguments, flags=["--lockstep", *flags], cwd=fresh())
    assert outside_host(clocked.stats) == outside_host(stats)


def random_guest(rng, folder):
    return rng.choice([workload, workload, scenario, system_user, csmith_program])(rng, folder)


@pytest.mark.parametrize("seed", seeds(range(10)))
def test_strewn_markers_change_no_result(tmp_path, seed):
    rng = random.Random(seed)
    guest = random_guest(rng, tmp_path)
    check_run(rng, guest, Strewer(rng).build(tmp_path, guest.inputs))


@pytest.mark.parametrize("seed", seeds(range(6)))
def test_threads_everywhere_change_no_result(tmp_path, seed):
    rng = random.Random(-seed)
    guest = random_guest(rng, tmp_path)
    flags = [*guest.inputs, "-lm", rng.choice(["-O1", "-O2", "-O2", "-O3"])]
    program = spmtcc(tmp_path / "program", *flags, "--tls=spmt", "--everywhere",
                     "--config", rng.choice(PRESETS))
    if not guest.prints_clocks:
        expected, actual = (qemu(each, *guest.arguments, cwd=tempfile.mkdtemp(dir=tmp_path))
                            for each in (clang(tmp_path / "plain", *flags), program))
        assert (actual.status, actual.stdout) == (expected.status, expected.stdout)
    check_run(rng, guest, program)
