"""Random loops and recursions over the values that SpMT's compiler rearranges.

It sums, counts, selects and precomputes in another order, on the sequential path too. --check holds
a binary only to itself, so these are held to plain clang's build.
"""
import os
import random

import pytest
from tools import clang, qemu, spmtcc

PROGRAMS = int(os.environ.get("SPMT_RANDOM_PROGRAMS", 4))
FUNCTIONS = 14

HEAD = """#include <stdio.h>
typedef unsigned long word;
struct node { struct node *next; word key; } nodes[97];
struct totals { word n, s; } totals, *alias = &totals;
word count, hits, seed = 1, data[256], out[256];
double real;
static word mix(word x) { return (x ^ x >> 7) * 0x9e3779b97f4a7c15 >> 13; }
static word draw(void) { return (seed = seed * 6364136223846793005 + 11) >> 40; }
__attribute__((noinline)) word work(word x)
{ for (word k = 20 + x % 16; k--;) x = mix(x + k); return x; }
__attribute__((noinline)) word counting(word x) { count++; hits += x % 3 == 0; return work(x); }
__attribute__((noinline)) word peeking(word x) { return x % 23 ? work(x) : count + totals.n; }
"""


class Function:
    SCALARS = ["a", "b", "c", "count", "hits", "t->n", "t->s"]

    def __init__(self, source, name):
        self.random, self.name = source, name
        self.carried = source.sample(self.SCALARS, source.randint(1, 3))

    def value(self):
        pick = self.random.choice
        return pick(["v", "v", "v % 8", "i", "data[i % 256]", "3", f"({pick(self.carried)})"])

    def statement(self, depth, in_loop):
        pick = self.random.choice
        x, y, value = pick(self.carried), pick(self.carried), self.value()
        test = pick(["v % 3", "v % 16 == 0", "i & 1", "v % 5 < 2", f"{x} % 7 == 0"])
        plain = [
            f"{x} += {value};", f"{x} += {value};", f"{x}++;", f"{x} -= {value};",
            f"{x} ^= {value};", f"{x} = {x} * 31 + {value};", f"{x} = {y};", f"{x} = {value};",
            f"if (v < {x}) {x} = v;", "if (v % 9 >= best) { best = v % 9; where = i; }",
            f"v = {pick(['work', 'counting', 'counting', 'peeking'])}({value} + i);",
            f"out[i % 256] = {value};", "v += draw();", "sum += v % 1000 * 0.1;",
            "real += v % 100 * 0.3;", "sum = sum * 0.5 + i;", "alias->n++;",
            f"for (word k = 0; k < {pick(['12', 'v % 9'])}; k++) {x} += data[k] * v;",
            "{ double u = sum; for (int k = 0; k < 30; k++) u += data[k] % 9 * 0.7;"
            f" if ({test}) sum = u; }}",
            f"{{ word old = {x}; {x} = work({x} + i); {y} = old; }}"]
        if depth and self.random.random() < 0.25:
            leaves = in_loop and self.random.random() < 0.4
            ending = pick(["continue;", "continue;", "if (i > 150) break;"]) if leaves else ""
            return (f"if ({test}) {{ {self.statement(depth - 1, in_loop)} {ending} }} "
                    f"else {{ {self.statement(depth - 1, in_loop)} }}")
        return pick(plain)

    def body(self, in_loop):
        statements = [self.statement(2, in_loop) for _ in range(self.random.randint(1, 4))]
        statements.insert(self.random.randint(0, len(statements)), self.random.choice(
            ["v = work(v);", "v = work(v);", "v = counting(v);", "v = mix(v);"]))
        return " ".join(statements)

    def work(self):
        loop = self.random.choice([
            "for (word i = 0; i < n; i++) { word v = i;",
            "for (word i = n; i-- > 0;) { word v = data[i % 256];",
            "for (struct node *p = nodes; p; p = p->next) { word i = p->key, v = i;",
            "for (word i = 0; i < n; i++) { word v = draw();", None])
        if loop is None:
            return (f"word i = n, v = n; if (n > 3) {{ a += {self.name}(n / 2, t); "
                    f"{self.body(False)} b += {self.name}(n - n / 2, t); }} {self.body(False)}")
        outer = self.random.choice(["", "", "for (word r = 0; r < n % 4 + 2; r++)"])
        return f"{outer} {loop} {self.body(True)} }}"

    def text(self):
        return (f"__attribute__((noinline)) word {self.name}(word n, struct totals *t)\n{{\n"
                f"word a = n, b = -1, c = 7, best = 0, where = 0; double sum = 0;\n{self.work()}\n"
                "return mix(mix(mix(a) + b) + c) + best + 10 * where + (word)(sum * 1e6);\n}\n")


def random_program(seed):
    source = random.Random(seed)
    names = [f"f{number}" for number in range(FUNCTIONS)]
    calls = "".join(f'show("{name}", {name}(170 + argc, &totals));\n' for name in names)
    return HEAD + "".join(Function(source, name).text() for name in names) + f"""
static void show(const char *name, word result)
{{
    for (int i = 0; i < 256; i++) result = mix(result + out[i]);
    printf("%s %lu %lu %lu %lu %lu %lu %a\\n", name, result, count, hits, seed, totals.n, totals.s,
           real);
}}
int main(int argc, char **argv)
{{
    for (int i = 0; i < 256; i++) data[i] = mix(i + 1);
    for (int i = 0; i < 97; i++) nodes[i] = (struct node){{i < 96 ? nodes + i + 1 : 0, 2 * i}};
    {calls}
}}
"""


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_threads_compute_what_plain_clang_does(tmp_path, seed):
    source = tmp_path / "program.c"
    source.write_text(random_program(seed))
    expected = qemu(clang(tmp_path / "plain", source))
    assert expected.status == 0
    choice = ["--everywhere"] if seed % 2 else ["--train=", "--spmt-without=trial"]
    program = spmtcc(tmp_path / "threads", source, "--tls=spmt", *choice)
    assert b".spmt.markers" in program.read_bytes()
    assert qemu(program).stdout.decode().splitlines() == expected.stdout.decode().splitlines()
