"""spmtcc as a C compiler: its inputs, its options and its errors."""
import os
import shutil

import pytest
from tools import SPMTCC, clang, qemu, run, simulate, spmtcc

MAIN = """#include <stdio.h>
long total(const long *items, int count);
int main(int argc, char **argv) {
    static long items[300];
    long sum = 0;
    for (int round = 0; round < 20; round++) {
        items[round] = round + argc;
        sum += total(items, 200 + argc) + total(items + 1, 100 + argc);
    }
    printf("%ld\\n", sum);
}
"""
TOTAL = """long total(const long *items, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += items[i];
    return sum;
}
"""
# Round r sums 1 to r + 1, then 2 to r + 1.
OUTPUT = b"%d\n" % sum((r + 1) * (r + 2) - 1 for r in range(20))
SPICE = ["--tls=spice", "--loop", "total.c:3", "--spice-without=back-off"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(main=MAIN, total=TOTAL)
    return tmp_path


def write(**sources):
    for name, text in sources.items():
        with open(f"{name}.c", "w") as file:
            file.write(text)


def speculates(program, output=OUTPUT):
    done = simulate(program)
    assert done.stdout == output
    return done.stats["tls"]["committed"] > 0


def refusal(*arguments):
    done = run(SPMTCC, *arguments, "-o", "refused")
    assert done.status == 1 and not os.path.exists("refused")
    assert done.stderr.count("\n") == 1
    return done.stderr


def test_the_default_build_is_sequential():
    assert not speculates(spmtcc("./program", "main.c", "total.c"))


def test_every_inlined_copy_of_a_named_loop_is_transformed(folder):
    program = spmtcc("./program", "main.c", "total.c", *SPICE, "--report", "report")
    lines = (folder / "report").read_text().splitlines()
    verdict = "in main: chosen: as asked; split by trip number; live-ins: induction, sum"
    assert lines[0].startswith("spmtcc report, format 1")
    assert lines[1:] == 2 * [f"{folder}/total.c:3:5: {verdict}"]
    regions = simulate(program).stats["regions"]
    assert [(r["file"], r["line"], r["invocations"]) for r in regions] == [("total.c", 3, 40)]


@pytest.mark.parametrize("library", [
    ["libtotal.a"], ["-L.", "-ltotal"], ["-Wl,--whole-archive,libtotal.a,--no-whole-archive"]])
def test_loops_are_found_in_objects_and_archives(library):
    assert run(SPMTCC, "-c", "-Werror", "main.c", "total.c").status == 0
    assert run("ar", "rcs", "libtotal.a", "total.o").status == 0
    assert speculates(spmtcc("./program", "main.o", *library, *SPICE))


def test_native_objects_and_assembly_link_with_bitcode(folder):
    clang("main.o", "-c", "-Qunused-arguments", "main.c")
    (folder / "extra.S").write_text(".data\n.quad total\n")
    assert speculates(spmtcc("./program", "main.o", "extra.S", "total.c", *SPICE))


@pytest.mark.parametrize("flags", [["-g"], ["-g0"], ["-O1"], ["-O3"], ["-Os"], ["-fno-pic"]])
def test_clangs_options_pass_through(flags):
    assert speculates(spmtcc("./program", "main.c", "total.c", *SPICE, *flags))


def test_old_c_builds():
    write(first="int shared;\nmain() { shared = 3; printf(\"%d\\n\", twice(4)); return 0; }\n",
          second="int shared;\ntwice(n) { int s = 0; while (n--) s += shared ^ n; return s; }")
    program = spmtcc("./program", "-std=gnu89", "-fcommon", "-w", "first.c", "second.c",
                     "--tls=spice", "--everywhere")
    assert simulate(program).stdout == b"6\n"


@pytest.mark.parametrize("flag, expected", [
    ("-E", b"long total("), ("-M", b"total.o: total.c"), ("-S", b"\ntotal:")])
def test_it_stops_where_clang_would(flag, expected):
    done = run(SPMTCC, flag, "total.c", "-o", "-")
    assert (done.status, done.stderr) == (0, "")
    assert expected in done.stdout


def test_a_copy_of_the_executable_alone_works(folder):
    shutil.copy(SPMTCC, "alone")
    assert run("./alone", "main.c", "total.c", *SPICE).status == 0
    assert qemu("./a.out").stdout == OUTPUT


def test_the_program_does_not_depend_on_where_it_was_built(folder):
    programs = []
    for name in "near", "much/further [away]=here":
        place = shutil.copytree(folder, folder / name, ignore=shutil.ignore_patterns("near"))
        program = spmtcc(place / "program", place / "main.c", place / "total.c", *SPICE,
                         "-Wl,--strip-debug,--build-id=none")
        programs.append(program.read_bytes())
    assert programs[0] == programs[1]


def test_no_temporary_file_is_left(folder):
    (folder / "scratch").mkdir()
    for sources in ["main.c", "total.c"], ["main.c"]:
        run(SPMTCC, *sources, env={**os.environ, "TMPDIR": str(folder / "scratch")})
    assert list((folder / "scratch").iterdir()) == []


def test_errors_of_clang_and_lld_reach_the_user():
    write(broken="int main(void) { return missing; }\n")
    for source, cause in [("broken.c", "undeclared identifier 'missing'"),
                          ("main.c", "undefined symbol: total"), ("absent.c", "absent.c")]:
        done = run(SPMTCC, source)
        assert done.status == 1 and cause in done.stderr


@pytest.mark.parametrize("options, cause", [
    (["--tls=auto"], "lacks that scheme"),
    (["--loop", "total.c:3"], "need a scheme"),
    (["--tls=spice", "--loop", "total.c:4"], "total.c:4: no loop"),
    (["--tls=spice", "--loop", "otal.c:3"], "otal.c:3: no loop"),
    ([*SPICE, "-O0"], "not optimised"),
    ([*SPICE, "--report", "total.c"], "already uses"),
    ([*SPICE, "--report", "absent/report"], "No such file"),
])
def test_a_bad_request_gets_one_line_that_names_the_cause(options, cause):
    assert cause in refusal("main.c", "total.c", *options)


@pytest.mark.parametrize("body, cause", [
    ("volatile char *room = __builtin_alloca(i + 1); *room = 0;", "stack frame"),
    ("sum += setjmp(place);", "setjmp"),
])
def test_an_illegal_loop_is_refused_when_named_and_otherwise_declined(folder, body, cause):
    write(total=TOTAL.replace("sum += items[i];", "{ sum += items[i]; %s }" % body)
          .replace("long sum = 0;", "long sum = 0; static jmp_buf place;"))
    sources = ["-include", "setjmp.h", "main.c", "total.c"]
    assert cause in refusal(*sources, *SPICE)
    program = spmtcc("./program", *sources, "--tls=spice", "--everywhere", "--report=report")
    assert simulate(program).stdout == OUTPUT
    assert any("total.c:3" in line and "declined" in line and cause in line
               for line in (folder / "report").read_text().splitlines())


def test_the_baseline_is_unrolled_wherever_the_threads_are(tmp_path):
    # Its trip count takes a maximum and two conversions. The table fits one L1, so four cores
    # cannot honestly gain more than four times.
    source = tmp_path / "knapsack.c"
    source.write_text("""
        int best[3001];
        int main(int count, char **words) {
            int room = 2999 + count;
            for (int item = 0; item < 200; item++) {
                int weight = item * 7 % 50 + 1, value = item * 13 % 99;
                for (int j = room; j >= weight; j--)
                    if (best[j - weight] + value > best[j])
                        best[j] = best[j - weight] + value;
            }
            return best[room] == 0;
        }""")
    plain = simulate(spmtcc(tmp_path / "plain", source)).stats
    fast = simulate(spmtcc(tmp_path / "fast", "--tls=spice", "--loop=knapsack.c:7", source)).stats
    assert fast["tls"]["committed"] > 0
    assert plain["instructions"] < fast["instructions"] and plain["cycles"] < 4 * fast["cycles"]
