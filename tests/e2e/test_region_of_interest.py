"""--skip, --roi, --max-instructions and spmt_roi.h: what is timed, and in what state."""
import pytest
from test_workloads import FOLDER, WORKLOADS
from tools import GUEST, ROOT, assemble, clang, outside_host, qemu, run, simulate, spmtcc

HEADERS = f"-I{ROOT / 'compiler-support' / 'include'}"
WAYS_OUT = GUEST / "roi" / "ways_out.c"
PRESETS = ["itanium2-cmp", "spmt-ooo"]
each_mode = pytest.mark.parametrize(
    "mode", [["--functional"], *(["--config", preset] for preset in PRESETS)], ids=" ".join)

# `walk` loads a word from each of a0 lines of 128 bytes, in 2 + 4 * a0 + 1 instructions.
WALKS = """
    .globl _start
_start:
    li a0, {lines}
    jal walk
    li a0, {lines}
    jal measured
    li a0, 5
    jal walk
    li a0, {lines}
    jal measured
    li a0, 7
    li a7, 93
    ecall
measured:
    j walk
walk:
    lla a1, memory
1:  ld a2, 0(a1)
    addi a1, a1, 128
    addi a0, a0, -1
    bnez a0, 1b
    ret
unused:
    ret
    .bss
    .balign 4096
memory: .zero {lines} * 128
"""
LINES = 100
WALK = 4 * LINES + 3
FIRST_CALL = 2 + WALK + 2  # instructions before it
TOTAL = FIRST_CALL + 1 + WALK + 2 + 23 + 2 + 1 + WALK + 3


def walks(folder, lines=LINES):
    return assemble(folder / "walks", WALKS.format(lines=lines))


def measure(program, *arguments, flags, **options):
    """Runs it, and holds the statistics to what is true of any timed part."""
    done = simulate(program, *arguments, flags=flags, **options)
    assert done.stats, done.stderr
    for core in done.stats["cores"]:
        assert sum(core["cycle_stack"].values()) == done.stats["cycles"]
    if "--functional" not in flags:
        other = simulate(program, *arguments, flags=[*flags, "--lockstep", "--check"], **options)
        assert outside_host(other.stats) == outside_host(done.stats), other.stderr
    return done


@each_mode
@pytest.mark.parametrize("flags, instructions, outcome", [
    ([], TOTAL, "exited"),
    (["--roi=_start"], TOTAL, "exited"),
    (["--roi=measured"], 2 * (1 + WALK), "exited"),
    (["--roi=walk"], 3 * WALK + 23, "exited"),
    *[([f"--skip={skip}"], TOTAL - skip, "exited") for skip in (1, 200, 201, TOTAL - 1)],
    *[([f"--max-instructions={most}"], most, "limit") for most in (1, 202, 203, TOTAL - 1)],
    ([f"--max-instructions={TOTAL}"], TOTAL, "exited"),
    (["--skip=100", "--max-instructions=301"], 301, "limit"),
    (["--roi=measured", f"--skip={FIRST_CALL + 10}"], 2 * (1 + WALK) - 10, "exited"),
    (["--roi=measured", f"--skip={FIRST_CALL + WALK + 5}"], 1 + WALK, "exited"),
    (["--roi=measured", "--skip=9", f"--max-instructions={WALK + 50}"], WALK + 50, "limit"),
], ids=str)
def test_exactly_the_chosen_instructions_are_counted(tmp_path, mode, flags, instructions, outcome):
    done = measure(walks(tmp_path), flags=[*mode, *flags])
    assert (done.stats["instructions"], done.stats["outcome"]) == (instructions, outcome)
    assert done.status == (7 if outcome == "exited" else 0)
    if outcome == "exited":
        assert done.stats["timed_part"]["fast_forwarded"] == TOTAL - instructions


@pytest.mark.parametrize("lines, level", [(100, "l1d"), (1000, "l2"), (8000, "l3")])
def test_the_fast_forward_warms_every_cache_and_counts_nothing(tmp_path, lines, level):
    """12.5, 125 and 1000 KB of 128-byte lines fit L1D, L2 and L3. The last walk is timed."""
    flags = ["--roi=measured", f"--skip={8 * lines + 20}"]
    stats = measure(walks(tmp_path, lines), flags=flags).stats
    core = stats["cores"][0]
    misses = {"l1d": core["l1d"]["load_misses"], "l2": core["l2"]["read_misses"],
              "l3": stats["l3"]["read_misses"]}
    assert core["l1d"]["loads"] == lines
    assert misses[level] == core["l1i"]["misses"] == 0
    assert level == "l1d" or misses[{"l2": "l1d", "l3": "l2"}[level]] > lines / 2
    assert core["mispredictions"] <= 2  # cold, each of five histories would add one
    assert stats["issued"]["operations"] < 5 * lines + 10


@pytest.mark.parametrize("preset", PRESETS)
def test_skipping_leaves_the_machine_as_timing_would(tmp_path, preset):
    program = spmtcc(tmp_path / "program", FOLDER / "tree_sum.c")
    whole, before, after = (
        simulate(program, 14, 4, 1, flags=["--config", preset, *flags]).stats
        for flags in ([], ["--max-instructions=3000000"], ["--skip=3000000"]))
    assert before["instructions"] + after["instructions"] == whole["instructions"]
    assert whole["cycles"] - before["cycles"] == pytest.approx(after["cycles"], rel=0.005)


@pytest.fixture(scope="module")
def ways_out(tmp_path_factory):
    return clang(tmp_path_factory.mktemp("roi") / "ways_out", HEADERS, WAYS_OUT)


@each_mode
@pytest.mark.parametrize("flags", [[], ["--roi=measured"]], ids=["marks", "function"])
@pytest.mark.parametrize("way", ["return", "recursion", "longjmp", "exit"])
def test_timing_ends_however_the_region_is_left(ways_out, mode, flags, way):
    """The guest aborts if a clock goes back. An idle spell is 100,000 instructions or more."""
    done = measure(ways_out, way, flags=[*mode, *flags])
    assert (done.status, done.stats["timed_part"]["entries"]) == (0, 3), done.stderr
    assert 0 < done.stats["instructions"] - int(done.stdout) < 6000


@each_mode
def test_an_exception_ends_timing_only_if_it_leaves_the_function(tmp_path, mode):
    """The function spins for 100,000 trips of 5 instructions, and its caller for ten times that."""
    program = clang(tmp_path / "thrown", "--driver-mode=g++", GUEST / "roi" / "thrown.cpp")
    stats = simulate(program, flags=[*mode, "--roi=measured"]).stats
    assert stats["instructions"] > 500_000 and stats["timed_part"]["fast_forwarded"] > 5_000_000


@each_mode
def test_a_timer_keeps_ringing_in_and_out_of_the_region(ways_out, mode):
    rings, _, _, nanoseconds, *_ = measure(ways_out, "timer", flags=mode).stdout.split()
    assert int(rings) == pytest.approx(int(nanoseconds) / 5000, abs=2)


def test_a_marked_program_runs_anywhere(tmp_path):
    source = tmp_path / "marked.c"
    source.write_text("#include <spmt_roi.h>\n"
                      "int main(void) { spmt_roi_begin(); spmt_roi_end(); return 3; }\n")
    strict = ["-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", HEADERS]
    assert qemu(clang(tmp_path / "guest", *strict, source)).status == 3
    assert run("cc", *strict, source, "-o", tmp_path / "host").status == 0
    assert run(tmp_path / "host").status == 3
    stats = simulate(spmtcc(tmp_path / "built", source, "-s")).stats
    assert stats["timed_part"]["marked"] and stats["instructions"] < 5 and not stats["regions"]


def test_a_baseline_is_timed_in_the_same_part(ways_out, tmp_path):
    slow = clang(tmp_path / "slow", "-O0", HEADERS, WAYS_OUT)
    for flags, name in ([], "the marked region"), (["--roi=work"], "work"):
        done = simulate(ways_out, "return", flags=[*flags, "--baseline", slow])
        alone = simulate(slow, "return", flags=flags)
        assert done.stats["baseline"]["cycles"] == alone.stats["cycles"]
        assert f"x, in {name}" in done.stderr
    unmarked = simulate(ways_out, "return", flags=["--baseline", walks(tmp_path)])
    assert unmarked.status == 125 and "only one of them marks" in unmarked.stderr


def test_a_baseline_that_enters_less_often_is_reported(tmp_path):
    other = assemble(tmp_path / "other",
                     WALKS.format(lines=LINES).replace("jal measured", "jal walk", 1))
    done = simulate(walks(tmp_path), flags=["--quiet", "--roi=measured", "--baseline", other])
    assert "enters measured 2 times, and the baseline 1" in done.stderr


@pytest.mark.parametrize("flags, status, message", [
    (["--roi=absent"], 125, "noinline"),
    (["--roi="], 125, "no function named"),
    (["--roi=unused"], 7, "unused did not run"),
    (["--skip=5000"], 7, f"ended after {TOTAL} instructions"),
    (["--skip=-1"], 125, "--skip -1"),
    (["--skip=12x"], 125, "--skip 12x"),
    (["--max-instructions=0"], 125, "at least 1"),
    (["--skip=1", "--baseline=walks"], 125, "different work"),
    (["--max-instructions=1", "--baseline=walks"], 125, "different work"),
], ids=str)
def test_a_part_that_cannot_be_timed_is_explained(tmp_path, flags, status, message):
    done = simulate(walks(tmp_path), flags=["--quiet", *flags], cwd=tmp_path)
    assert done.status == status and message in done.stderr and done.stderr.count("\n") == 1
    assert status == 125 or (done.stats["cycles"], done.stats["instructions"]) == (0, 0)


def test_spice_speculates_in_every_call_and_not_between(tmp_path):
    (workload,) = [row for row in WORKLOADS if row["name"] == "list_minimum"]
    program = spmtcc(tmp_path / "program", "--tls=spice", "--loop", workload["loop"],
                     "-fno-inline-functions", FOLDER / "list_minimum.c")
    whole = simulate(program, 300, 100, 1)
    done = measure(program, 300, 100, 1, flags=["--roi", workload["function"]])
    (region,), (everywhere,) = done.stats["regions"], whole.stats["regions"]
    assert done.stdout == whole.stdout
    assert region["invocations"] == done.stats["timed_part"]["entries"] == 100
    assert region["cycles"] == pytest.approx(everywhere["cycles"], rel=0.1)
    assert 0.9 * done.stats["cycles"] < region["cycles"] < done.stats["cycles"]

    stats = measure(program, 300, 100, 1, flags=["--skip=100000", "--max-instructions=50000"]).stats
    assert 50000 <= stats["instructions"] < 52000 and stats["tls"]["committed"] > 0
    assert stats["tls"]["spawned"] == stats["tls"]["committed"] + stats["tls"]["squashed"]


def test_an_end_mark_in_a_spice_loop_waits_for_the_loop(tmp_path):
    source = GUEST / "roi" / "ends_in_loop.c"
    line = source.read_text().splitlines().index("    for (; node; node = node->next) {") + 1
    program = spmtcc(tmp_path / "program", "--tls=spice", f"--loop=ends_in_loop.c:{line}", source)
    done = measure(program, flags=[])
    assert (done.status, done.stdout) == (0, qemu(program).stdout)
    assert done.stats["regions"][0]["invocations"] == 6 and done.stats["tls"]["committed"] > 0


@pytest.mark.parametrize("preset", PRESETS)
def test_spmt_threads_run_in_the_function_and_none_beyond(tmp_path, preset):
    """The program has spawns in its set-up too."""
    program = spmtcc(tmp_path / "program", "--tls=spmt", "--everywhere", FOLDER / "tree_sum.c")
    flags = ["--config", preset, "--roi=sum_passes"]
    done = measure(program, 9, 4, 1, flags=flags)
    counted = simulate(program, 9, 4, 1, flags=[*flags, "--functional"])
    whole = simulate(program, 9, 4, 1, flags=flags[:2])
    assert done.stdout == whole.stdout
    assert done.stats["instructions"] == counted.stats["instructions"]
    assert done.stats["tls"]["committed"] > 0
    inside, anywhere = ({spawn["point"] for spawn in each.stats["spawns"] if spawn["reached"]}
                        for each in (done, whole))
    assert inside < anywhere
