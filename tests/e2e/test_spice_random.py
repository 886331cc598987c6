"""Random programs with every loop transformed. SPMT_SEEDS=FIRST-LAST runs more of them."""
import os
import random
import re
import subprocess

import pytest
from tools import GUEST, clang, qemu, run, simulate, spmtcc

# Programs that end quickly and whose loops run often enough to speculate.
QUICK_SEEDS = [2, 59, 103]
FLAGS = ["-w", "-I/usr/include/csmith"]


def seeds(quick):
    if "SPMT_SEEDS" not in os.environ:
        return quick
    first, last = map(int, os.environ["SPMT_SEEDS"].split("-"))
    return range(first, last + 1)


def csmith_program(tmp_path, seed):
    """Its source and its output."""
    source = tmp_path / "random.c"
    source.write_bytes(run("csmith", "--seed", seed, cwd=tmp_path).stdout)
    # Unoptimised, because an optimiser may or may not delete an endless loop.
    plain = clang(tmp_path / "plain", source, *FLAGS, "-O0")
    try:
        expected = subprocess.run(["qemu-riscv64", plain], capture_output=True, check=True,
                                  timeout=None if seed in QUICK_SEEDS else 1)
    except subprocess.TimeoutExpired:
        pytest.skip("Csmith does not promise that a program ends")
    return source, expected.stdout


@pytest.mark.parametrize("seed", seeds(QUICK_SEEDS))
def test_a_csmith_program_keeps_its_checksum(tmp_path, seed):
    source, expected = csmith_program(tmp_path, seed)
    program = spmtcc(tmp_path / "spice", source, *FLAGS, "--tls=spice", "--everywhere",
                     "--spice-without=back-off", f"--threads={2 + seed % 4}")
    done = simulate(program, settings={"cores": 2 + seed % 5}, flags=["--check"])
    assert (done.status, done.stdout) == (0, expected)
    assert done.stats["tls"]["committed"] > 0 or seed not in QUICK_SEEDS


class Searches:
    """Writes loops that are selections and reductions, or only just fail to be."""

    KEYS = {"a": "n->weight", "b": "(n->id & 3u)", "f": "n->score"}
    PAYLOADS = ["p = n->value;", "best = n;", "at = i;", "kept = n->id;", "*out = n->value;"]
    SPOILERS = ["p = a;", "count++;", "p += n->id;", "a = n->weight + 1;", "n->value++;", "break;"]
    FILTERS = ["n->id % 3", "n->id % 16 == 0", "round & 1", "round & 2", "n->value & 64"]

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        return self.random.choice(choices)

    def comparison(self, key):
        sides = [self.KEYS[key], key]
        self.random.shuffle(sides)
        return f"({sides[0]} {self.pick('<', '<', '<=', '>', '>=')} {sides[1]})"

    def condition(self, keys):
        first, test = keys[0], self.comparison(keys[0])
        if keys[1:]:
            tie = self.pick(*3 * [f"{self.KEYS[first]} == {first}"], "1", self.comparison(first))
            return f"({test} || ({tie} && {self.condition(keys[1:])}))"
        other = self.pick(*self.FILTERS)
        return self.pick(test, test, f"!{test}", f"(({other}) && {test})", f"(!best || {test})",
                         f"(({other}) ? {test} : {self.comparison(first)})",
                         f"(({other}) || {test})", f"(at < 0 || {test})",
                         f"(!found || {test})")

    def update(self, keys):
        statements = [f"{key} = {self.KEYS[key]};" for key in keys]
        statements += self.random.sample(self.PAYLOADS, self.pick(0, 1, 2, 3))
        statements += self.pick(*7 * [[]], [self.pick(*self.SPOILERS)])
        condition = self.condition(keys)
        statements += ["best = n;"] * ("!best" in condition) + ["at = i;"] * ("at <" in condition)
        statements += ["found = 1;"] * ("!found" in condition)
        self.random.shuffle(statements)
        return f"if ({condition}) {{ {' '.join(statements)} }}"

    def body(self):
        keys = self.random.sample(list(self.KEYS), self.pick(1, 1, 2))
        update, other = self.update(keys), self.pick(*self.FILTERS)
        update = self.pick(update, update, f"if ({other}) {{ {update} }}",
                           f"if ({other}) {{ {update} }} else {{ {self.update(keys)} }}",
                           f"{update} else {self.update(keys)}",
                           f"{update} n = n->next ? n->next : n; {update}",
                           f"for (int k = n->id % 3; k; k--) {{ n->value ^= k; {update} }}")
        extras = self.random.sample(
            [f"if ({other}) count += n->id;", "if (n->id == round) break;", "total ^= n->value;",
             "if (n->id % 7 == 0) continue;", f"if ({other}) *out += 3;", "found = 1;",
             "if (n->id % 16 == 1) total += ++count == 2 ? n->id : 1;",
             "if (n->id % 16 == 2) { if (count++) total += at; else at = i; }"],
            self.pick(0, 1, 2))
        extras.insert(self.random.randrange(len(extras) + 1), update)
        return "\n".join(extras)

    def function(self, name):
        walk = self.pick("for (; n; n = n->next, i++) {",
                         "for (; i < 40 + round % 4; i++) { n = &nodes[i];")
        return f"""__attribute__((noinline)) void {name}(struct node *n, int round, short *out) {{
            int a = draw(8), i = 0, at = -1, count = 0; unsigned b = draw(4); float f = draw(5);
            long p = -1; _Bool found = 0; struct node *best = NULL;
            {walk}\n{self.body()}\n}}
            printf("%d %u %a %ld %d %d %d %d %ld %ld\\n", a, b, f, p, best ? best->id : -1, at,
                   count, *out, kept, total);
        }}"""

    def program(self, count):
        names = [f"search{i}" for i in range(count)]
        calls = " ".join(f"{name}(nodes, round, &out); refill();" for name in names)
        return f"""#include "scenario.h"
            static struct node nodes[44]; static long kept, total;
            __attribute__((optnone, noinline)) static void refill(void) {{
                for (int i = 0; i < 44; i++) {{
                    fill(&nodes[i]);
                    nodes[i].next = i < 43 ? &nodes[i + 1] : NULL;
                }}
                for (int i = draw(2) * draw(30); i > 0; i--)
                    nodes[draw(44)].score = __builtin_nanf("");
            }}
            {chr(10).join(self.function(name) for name in names)}
            __attribute__((optnone, noinline)) int main(void) {{
                short out = 0;
                refill();
                for (int round = 0; round < 24; round++) {{ {calls} }}
            }}"""


@pytest.mark.parametrize("seed", seeds([1]))
def test_random_searches_find_what_sequential_code_finds(tmp_path, seed):
    count = 30
    source, report = tmp_path / "searches.c", tmp_path / "report"
    source.write_text(Searches(seed).program(count))
    flags = ["-w", f"-I{GUEST / 'spice'}"]
    expected = qemu(clang(tmp_path / "plain", source, *flags))
    done = simulate(spmtcc(tmp_path / "spice", source, *flags, "--tls=spice", "--everywhere",
                           "--spice-without=back-off", f"--report={report}"), flags=["--check"])
    assert (done.status, done.stdout.splitlines()) == (0, expected.stdout.splitlines())
    assert re.search(r"by [12] key", report.read_text())
    assert done.stats["tls"]["committed"] > 10 * count
