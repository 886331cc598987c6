"""Profiles: what they count, how training runs, and which ones are refused."""
import json
import os
import shutil
from pathlib import Path

import pytest
from tools import GUEST, SPMTCC, SPMTSIM, qemu, run, simulate, spmtcc

LOOPS = GUEST / "profile" / "loops.c"
ECHO = """#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) static int twice(int n) { return 2 * n; }
int main(int argc, char **argv) {
    FILE *log = fopen("log", "a");
    for (int i = 1; i < argc; i++)
        fprintf(log, "[%s]", argv[i]);
    for (int letter; (letter = getchar()) != EOF;)
        fputc(letter, log);
    fclose(log);
    puts("out");
    fputs("err", stderr);
    if (argc == 2 && *argv[1] == '!')
        *(volatile int *)8 = 0;
    return argc == 2 ? twice(atoi(argv[1])) : 0;
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("echo.c").write_text(ECHO)
    return tmp_path


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    return spmtcc(tmp_path_factory.mktemp("probed") / "loops", LOOPS, "--profile-generate")


@pytest.fixture(scope="module")
def echo_profile(tmp_path_factory):
    place = tmp_path_factory.mktemp("echo")
    (place / "echo.c").write_text(ECHO)
    program = spmtcc(place / "echo", place / "echo.c", "--profile-generate")
    assert run(SPMTSIM, program, "a", "b", cwd=place).status == 0
    return (place / "spmt.profile").read_text()


def profile_of(program, *arguments):
    assert run(SPMTSIM, program, *arguments).status == 0
    return json.loads(Path("spmt.profile").read_text())


def rows(profile, section, function):
    sections = profile["sections"]
    hashes = {row["hash"] for row in sections["functions"]["rows"] if row["name"] == function}
    return [row for row in sections[section]["rows"] if row["block"][0] in hashes]


def train(*options, compiler=SPMTCC, **keywords):
    return run(compiler, "echo.c", "--tls=spice", *options, "-o", "program", **keywords)


def refusal(*options):
    done = train(*options)
    assert done.status == 1 and len(done.stderr.splitlines()) == 1, done.stderr
    assert not Path("program").exists()
    return done.stderr


def test_an_instrumented_program_runs_anywhere(probed):
    plain = spmtcc("./plain", LOOPS)
    for arguments in ["rows", 50, 3], ["jumping", 10, 5], ["recursive", 5, 1]:
        expected = qemu(plain, *arguments).stdout
        assert qemu(probed, *arguments).stdout == simulate(probed, *arguments).stdout == expected


def test_blocks_trips_calls_and_nesting_are_counted_exactly(probed):
    profile = profile_of(probed, "rows", 70, 30)
    [outer], [inner] = rows(profile, "trips", "all_rows"), rows(profile, "trips", "walk_row")
    assert (outer["invocations"], outer["trips"]) == (30, 30 * 70)
    assert (inner["invocations"], inner["trips"]) == (30 * 70, 30 * 70 * 4)
    assert {row["count"] for row in rows(profile, "blocks", "walk_row")} == {2100, 8400}
    [call], [nesting] = rows(profile, "calls", "all_rows"), rows(profile, "nesting", "walk_row")
    assert call["calls"] == 2100
    assert inner["instructions"] < call["instructions"] < outer["instructions"]
    assert (nesting["outer"], nesting["instructions"]) == (outer["block"], inner["instructions"])


def test_lengths_leave_the_probes_out(probed):
    plain = simulate(spmtcc("./plain", LOOPS), "same", 500, 200, flags=["--functional"])
    profile = profile_of(probed, "same", 500, 200)
    assert profile["instructions"] == pytest.approx(plain.stats["instructions"], rel=0.1)


def test_a_recursive_invocation_is_part_of_the_outer_one(probed):
    [loop] = rows(profile_of(probed, "recursive", 6, 1), "trips", "descend")
    # A binary tree of depth 6 has 63 inner nodes.
    assert (loop["invocations"], loop["trips"], loop["recursive_invocations"]) == (1, 2, 62)


def test_longjmp_ends_an_invocation(probed):
    [loop] = rows(profile_of(probed, "jumping", 10, 500), "trips", "jumps")
    assert (loop["invocations"], loop["trips"], loop["recursive_invocations"]) == (500, 5000, 0)


def test_an_exception_ends_an_invocation():
    Path("throws.cpp").write_text("""
        volatile int last = 6;
        __attribute__((noinline)) void step(int i) { if (i == last) throw i; }
        extern "C" __attribute__((noinline)) void count() { for (int i = 0; i < 99; i++) step(i); }
        int main() { for (int i = 0; i < last; i++) try { count(); } catch (int) {} }""")
    profile = profile_of(spmtcc("./throws", "throws.cpp", "-lstdc++", "--profile-generate"))
    counts = [(loop["invocations"], loop["trips"], loop["recursive_invocations"])
              for name in ("main", "count") for loop in rows(profile, "trips", name)]
    assert counts == [(1, 6, 0), (6, 42, 0)]


def test_only_loops_above_half_a_percent_are_value_profiled(probed):
    for rounds, is_candidate in (10, True), (2000, False):
        profile = profile_of(probed, "same", 200, rounds)
        assert rows(profile, "trips", "new_list")
        assert bool(rows(profile, "chunks", "new_list")) == is_candidate


def test_a_profile_is_the_same_each_time(probed):
    assert profile_of(probed, "sometimes", 20, 9000) == profile_of(probed, "sometimes", 20, 9000)


def test_memory_does_not_grow_with_the_run(probed):
    short, long = (simulate(probed, "changing", 1000, rounds).stats["host"]["peak_memory_bytes"]
                   for rounds in (20, 2000))
    assert long < short + (1 << 20)


def test_stray_probes_harm_nothing():
    Path("stray.c").write_text("""int main(void) {
        for (unsigned long i = 0, x = 1; i < 200000; i++, x = x * 6364136223846793005 + 1)
            __asm__ volatile("slt x0, %0, %1" : : "r"(x >> 40 & 0x700f), "r"(x >> 60));
    }""")
    assert profile_of(spmtcc("./stray", "stray.c", "--profile-generate"))["profile"] == 1


def test_a_damaged_table_of_probes_is_refused(probed):
    Path("damaged").write_bytes(probed.read_bytes().replace(b'{"format":1,', b'{"format":9,'))
    done = run(SPMTSIM, "damaged")
    assert done.status == 125 and "table of probes" in done.stderr


@pytest.mark.parametrize("options, log", [
    (["--train", ""], ""),
    (["--train", "a 'b c' d\\ e \"$f\""], "[a][b c][d e][$f]"),
    (["--train=--quiet -x"], "[--quiet][-x]"),
    (["--train", "a b", "--train-stdin", "input"], "[a][b]text"),
    (["--train-stdin", "input"], "text"),
])
def test_training_runs_once_here_and_unseen(options, log):
    Path("input").write_text("text")
    done = train(*options, stdin=b"not for the program")
    assert (done.status, done.stdout, done.stderr) == (0, b"", "")
    assert Path("log").read_text() == log
    assert sorted(os.listdir()) == ["echo.c", "input", "log", "program"]


def test_training_waits_for_the_link():
    assert run(SPMTCC, "-c", "echo.c", "--tls=spice", "--train", "a b").status == 0
    assert not Path("log").exists()
    spmtcc("program", "echo.o", "--tls=spice", "--train", "a b")
    assert Path("log").read_text() == "[a][b]"


def test_a_status_is_a_warning_even_if_it_looks_like_a_signal():
    done = train("--train", "70")
    assert done.status == 0 and "warning" in done.stderr and "status 140" in done.stderr


@pytest.mark.parametrize("options, cause", [
    (["--train", "!"], "Segmentation fault"),
    (["--train", "'a"], "quotation"),
    (["--train-stdin", "absent"], "absent: No such file"),
    (["--train-stdin", "."], "directory"),
    (["--train", "", "--profile-use", "p"], "exclude"),
    (["--profile-generate", "--profile-use", "p"], "exclude"),
    (["--profile-use", "absent"], "absent: No such file"),
    (["--profile-use", "."], "directory"),
    (["--profile-use", "echo.c"], "not a profile"),
    (["--profile-use", "p", "--report", "p"], "already uses"),
    (["--profile-use", "program"], "already uses"),
    (["--set", "core=2"], "core"),
    (["--config", "absent.yaml", "--everywhere"], "absent.yaml"),
])
def test_a_bad_request_gets_one_line(options, cause):
    assert cause in refusal(*options)


def test_it_finds_the_simulator_beside_itself(folder):
    alone = shutil.copy(SPMTCC, folder)
    bare = {"PATH": str(folder / "nothing")}
    assert "needs spmtsim" in train("--train", "", compiler=alone, env=bare).stderr
    shutil.copy(SPMTSIM, folder)
    assert train("--train", "", compiler=alone, env=bare).status == 0


@pytest.mark.parametrize("old, new, cause", [
    ("2 * n", "3 * n", "function twice has changed"),
    ("i = 1", "i = 0", "function main has changed"),
    ("twice", "doubled", "function "),
])
def test_a_profile_of_other_code_is_refused_by_name(echo_profile, old, new, cause):
    Path("old.profile").write_text(echo_profile)
    Path("echo.c").write_text(ECHO.replace(old, new))
    message = refusal("--profile-use", "old.profile")
    assert "old.profile: it does not match the source" in message and cause in message


def test_comments_and_debug_information_do_not_matter(echo_profile):
    Path("profile").write_text(echo_profile)
    Path("echo.c").write_text("/* Moved down. */\n\n" + ECHO)
    assert train("--profile-use", "profile", "-g").status == 0


@pytest.mark.parametrize("damage, cause", [
    (lambda text: "", "cut short"),
    (lambda text: text[:len(text) // 2], "cut short"),
    (lambda text: "[]", "not a profile"),
    (lambda text: text.replace('"profile": 1', '"profile": 2'), "format 2"),
    (lambda text: text.replace('"trips": {"version": 1', '"trips": {"version": 3'), "version 3"),
    (lambda text: text.replace('"functions"', '"others"'), "no section 'functions'"),
    (lambda text: text.replace('"count": 1', '"count": -1'), "section 'blocks': 'count'"),
    (lambda text: text.replace('", 0]', '", 999]'), "names no block"),
])
def test_a_damaged_profile_gets_its_cause(echo_profile, damage, cause):
    Path("profile").write_text(damage(echo_profile))
    assert cause in refusal("--profile-use", "profile")


def test_every_section_is_optional_and_unknown_ones_are_skipped(probed):
    whole = profile_of(probed, "rows", 100, 20)
    for section in set(whole["sections"]) - {"functions"}:
        renamed = {("future" if name == section else name): contents
                   for name, contents in whole["sections"].items()}
        Path("profile").write_text(json.dumps({**whole, "sections": renamed}))
        done = run(SPMTCC, LOOPS, "--tls=spice", "--profile-use", "profile", "--report=-")
        assert done.status == 0
        assert (b": chosen:" in done.stdout) == (section not in ("trips", "chunks"))
