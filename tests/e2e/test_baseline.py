"""--baseline: a second build runs on the same input, and leaves no trace."""
import pytest
from tools import GUEST, clang, outside_host, simulate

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
