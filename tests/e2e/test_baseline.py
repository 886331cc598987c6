"""--baseline: a second build runs on the same input, and leaves no trace."""
import pytest
from test_workloads import FOLDER, WORKLOADS
from tools import GUEST, clang, outside_host, simulate, spmtcc

SOURCE = GUEST / "cli" / "uses_files.c"
INPUT = b"a" * 200_000  # more than a pipe holds
OUTPUT = f"sum {97 * len(INPUT)} ab cd abcdef 10\n".encode()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("baseline") / "program", SOURCE)


def run_in(folder, program, *flags):
    (folder / "log").write_text("abcdef")
    return simulate(program, flags=flags, stdin=INPUT, cwd=folder)


def test_both_builds_get_the_input_and_only_one_has_effects(program, tmp_path):
    slow = clang(tmp_path / "slow", "-O0", "-DPADDED", SOURCE)
    alone = run_in(tmp_path, slow).stats["cycles"]
    plain = run_in(tmp_path, program)
    done = run_in(tmp_path, program, "--baseline", slow, "--check")

    assert (done.status, done.stdout) == (0, OUTPUT)
    assert (tmp_path / "log").read_text() == "abcdefmore"
    comparison = done.stats.pop("baseline")
    assert outside_host(done.stats) == outside_host(plain.stats)
    assert (comparison["cycles"], comparison["differences"]) == (alone, [])
    assert comparison["speedup"] == pytest.approx(alone / plain.stats["cycles"], rel=1e-5)
    assert f"{comparison['speedup']:.2f}x, whole program" in done.stderr


def test_different_output_is_reported_even_when_quiet(program, tmp_path):
    other = clang(tmp_path / "other", '-DGREETING="another sum"', SOURCE)
    done = run_in(tmp_path, program, "--baseline", other, "--quiet")
    assert (done.stdout, done.stats["baseline"]["differences"]) == (OUTPUT, ["standard output"])
    assert "differs" in done.stderr


def test_a_different_program_is_reported_and_gives_no_speedup(program, tmp_path):
    other = clang(tmp_path / "other", GUEST / "cli" / "faults.c")
    done = simulate(other, "word", flags=["--baseline", program], cwd=tmp_path)
    assert (done.status, done.stdout) == (3, b"word\n")
    assert done.stats["baseline"] == {"differences": ["system calls"]}


def test_each_region_has_its_speedup_and_its_threads(tmp_path):
    (workload,) = [row for row in WORKLOADS if row["name"] == "list_minimum"]
    options = ["--tls=spice", "--loop", workload["loop"], FOLDER / "list_minimum.c"]
    marked = spmtcc(tmp_path / "marked", *options, "--markers-only")
    fast = spmtcc(tmp_path / "fast", *options)
    stats = simulate(fast, 300, 200, 1, flags=["--baseline", marked]).stats
    sequential = simulate(marked, 300, 200, 1).stats

    (region,), (before,), (compared,) = (
        each["regions"] for each in (stats, sequential, stats["baseline"]))
    assert f"{region['file']}:{region['line']}" == workload["loop"]
    assert region["invocations"] == before["invocations"] == 200
    assert region["tls"] == stats["tls"] and region["tls"]["committed"] > 0
    assert compared["speedup"] == pytest.approx(before["cycles"] / region["cycles"], rel=1e-5)
    assert compared["share"] == pytest.approx(before["cycles"] / sequential["cycles"], rel=1e-5)


def test_a_replayed_run_needs_no_input_and_has_no_effects(program, tmp_path):
    journal = tmp_path / "journal"
    recorded = run_in(tmp_path, program, "--record", journal)
    (tmp_path / "log").unlink()
    replayed = simulate(program, flags=["--replay", journal], cwd=tmp_path)
    assert (recorded.stdout, replayed.stdout, replayed.status) == (OUTPUT, b"", 0)
    assert not (tmp_path / "log").exists()
    assert outside_host(replayed.stats) == outside_host(recorded.stats)


def test_a_journal_that_does_not_fit_is_an_error(program, tmp_path):
    journal = tmp_path / "journal"
    run_in(tmp_path, program, "--functional", "--record", journal)
    whole = journal.read_bytes()
    for contents, message in [(whole[:len(whole) // 2], "asks for something"),
                              (whole.replace(b"format 1", b"format 2", 1), "not written by")]:
        journal.write_bytes(contents)
        done = simulate(program, flags=["--functional", "--replay", journal], cwd=tmp_path)
        assert done.status == 125 and message in done.stderr
