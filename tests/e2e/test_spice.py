"""Spice programs print what plain clang's do under qemu, and their threads really run."""
import functools
import re
import struct

import pytest
from tools import GUEST, ROOT, clang, outside_host, qemu, run, simulate, spmtcc

SOURCES = GUEST / "spice"
ROUNDS = 60  # as in scenario.h
# Backing off would hide the cases that speculate badly.
EAGER = "--spice-without=back-off"


def marked_loops(name):
    """The line of each loop that a comment marks, and the live-ins that the comment lists."""
    lines = enumerate((SOURCES / name).read_text().splitlines(), 1)
    marks = ((number, re.search(r"/\* spice(?:: (.*))? \*/", line), line) for number, line in lines)
    # A comment on a line of its own is about the next line.
    return {number + line.lstrip().startswith("/*"): mark[1]
            for number, mark, line in marks if mark}


def scenarios(name):
    return re.findall(r"ENTRY\((\w+)\)", (SOURCES / name).read_text())


class Programs:
    """Builds each variant once."""

    def __init__(self, folder):
        self.folder = folder

    @functools.cache
    def expected(self, name, *arguments):
        return qemu(self.plain(name), *arguments)

    @functools.cache
    def plain(self, name):
        return clang(self.folder / f"{name}.plain", SOURCES / name, "-lm")

    @functools.cache
    def spice(self, name, *options):
        program = self.folder / "".join([name, *options, ".spice"])
        loops = [f"--loop={name}:{line}" for line in marked_loops(name)]
        return spmtcc(program, SOURCES / name, "-lm", "--tls=spice", *loops, *options,
                      f"--report={program}.report")

    def check(self, name, *arguments, options=(), flags=(), **how):
        """Returns the statistics of a run, which must behave as the plain build does, and as its
        own sequential shadow."""
        expected = self.expected(name, *arguments)
        assert expected.stdout
        done = simulate(self.spice(name, *options), *arguments, flags=["--check", *flags], **how)
        assert done.stdout == expected.stdout, done.stderr
        assert done.status == (expected.status if expected.status >= 0 else 128 - expected.status)
        return done.stats


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("spice"))


def region_cycles(stats):
    return sum(region["cycles"] for region in stats["regions"])


def invalidations(stats):
    return sum(core["l2"]["invalidations"] for core in stats["cores"])


@pytest.mark.parametrize("name", ["live_ins.c", "classics.c"])
def test_live_ins_are_classified_as_their_comments_say(programs, name):
    report = open(f"{programs.spice(name, EAGER)}.report").read()
    found = re.findall(r"\.c:(\d+):.*chosen: .*live-ins: (.*)", report)
    expected = marked_loops(name).items()
    assert ({int(line): sorted(kinds.split(", ")) for line, kinds in found}
            == {line: sorted(kinds.split(", ")) for line, kinds in expected})


# These predict a value that changes with the list's contents.
SELDOM_PREDICTABLE = {"nan_wins", "no_order", "payload_tells_ties", "counts_records",
                      "ordered_float_sum"}


@pytest.mark.parametrize("scenario", scenarios("live_ins.c"))
def test_live_ins_give_the_sequential_result(programs, scenario):
    tls = programs.check("live_ins.c", scenario, options=[EAGER])["tls"]
    assert tls["spawned"] > 2 * ROUNDS
    if scenario not in SELDOM_PREDICTABLE:
        assert tls["committed"] > 2 * ROUNDS


@pytest.mark.parametrize("scenario", scenarios("effects.c"))
def test_effects_happen_once_and_in_order(programs, scenario):
    assert programs.check("effects.c", scenario, options=[EAGER])["tls"]["committed"] > ROUNDS


def test_a_true_dependence_squashes_its_reader(programs):
    stats = programs.check("effects.c", "true_dependence", options=[EAGER])
    assert stats["tls"]["squashes"]["conflict"] > ROUNDS / 3


def test_a_fault_in_a_worker_names_its_source_line(programs):
    done = simulate(programs.spice("effects.c", EAGER), "faults")
    assert re.search(rf"faults.*effects\.c:{max(marked_loops('effects.c')) + 1}\b", done.stderr)


@pytest.mark.parametrize("fate", ["removed", "freed", "unmapped", "circling"])
def test_a_stale_prediction_costs_one_invocation(programs, fate):
    # Of 100 invocations the first only memoises, and 10 find all three rows stale.
    tls = programs.check("stale.c", fate, "1", "400", options=[EAGER])["tls"]
    assert tls["squashes"]["resteer"] == 10 * 3
    assert tls["committed"] == 89 * 3


def test_later_chunks_survive_a_stale_row_before_them(programs):
    # The stretch holds the first row only, near position 100.
    arguments = ["stale.c", "circling", "50", "170"]
    kept = programs.check(*arguments)["tls"]
    lost = programs.check(*arguments, options=["--spice-without=salvage"])["tls"]
    assert 0 < kept["squashes"]["resteer"] <= 10
    assert lost["squashes"]["resteer"] == 3 * kept["squashes"]["resteer"]


@pytest.mark.parametrize("cores", [1, 2, 4, 8])
@pytest.mark.parametrize("threads", [1, 2, 3, 4, 8])
def test_any_number_of_threads_runs_on_any_number_of_cores(programs, threads, cores):
    stats = programs.check("stale.c", "freed", "150", "250", options=[f"--threads={threads}"],
                           settings={"cores": cores})
    working = [core["instructions"] > 1000 for core in stats["cores"]]
    assert working == [core < threads for core in range(cores)]


@pytest.mark.parametrize("scenario", ["flag_picks_tie", "counted"])
def test_sixty_four_threads_share_a_loop(programs, scenario):
    stats = programs.check("live_ins.c", scenario, options=[EAGER, "--threads=64"],
                           settings={"cores": 64})
    assert stats["tls"]["committed"] > 20 * ROUNDS


def test_the_papers_own_scheme_gives_the_same_output(programs):
    stats = programs.check("stale.c", "freed", "1", "400", options=["--spice-without=all"])
    assert stats["tls"]["committed"] > 80 * 3


def test_the_same_binary_runs_sequentially_elsewhere(programs):
    program = programs.spice("effects.c", EAGER)
    assert qemu(program, "jumps_out").stdout == programs.expected("effects.c", "jumps_out").stdout


def test_lockstep_gives_the_same_statistics(programs):
    runs = [programs.check("effects.c", "unlinks_as_it_goes", options=[EAGER], flags=flags)
            for flags in ([], ["--lockstep"])]
    assert outside_host(runs[0]) == outside_host(runs[1])


def test_balancing_by_cycles_splits_uneven_trips(programs):
    # By trips the last thread has 100 of every 112 steps; by cycles it has a quarter.
    by_cycles = programs.check("balance.c", "uneven")
    by_trips = programs.check("balance.c", "uneven", options=["--spice-without=cycle-balance"])
    assert region_cycles(by_trips) > 2 * region_cycles(by_cycles)


def test_a_changed_tally_squashes_only_chunks_that_read_it(programs):
    forwarded = programs.check("balance.c", "local_tally", options=[EAGER])
    compared = programs.check("balance.c", "local_tally",
                              options=["--spice-without=back-off,forwarding"])
    assert forwarded["tls"]["squashed"] < ROUNDS / 10
    assert compared["tls"]["squashed"] > ROUNDS


def test_stores_that_change_nothing_leave_other_caches_alone(programs):
    skipped = programs.check("balance.c", "refreshes", options=[EAGER])
    stored = programs.check("balance.c", "refreshes",
                            options=["--spice-without=back-off,silent-stores"])
    assert invalidations(skipped) < invalidations(stored) / 4


def test_each_thread_has_its_own_copy_of_a_local_array(programs):
    # Each worker would miss on a shared one in every round.
    with_array = programs.check("balance.c", "scratch_array", options=[EAGER])
    assert all(core["l2"]["write_misses"] < ROUNDS for core in with_array["cores"][1:])


@pytest.mark.parametrize("name, least", [("pairs", 2.5), ("spanning_tree", 2.5), ("tours", 2.5),
                                         ("potentials", 2.5), ("positions", 1.5)])
def test_the_classic_loops_gain(programs, name, least):
    baseline = programs.check("classics.c", name, options=["--markers-only"])
    parallel = programs.check("classics.c", name, options=[EAGER])
    assert region_cycles(baseline) > least * region_cycles(parallel)


@pytest.fixture(scope="module")
def trained(programs):
    return spmtcc(programs.folder / "trained", SOURCES / "surprises.c", "-lm", "--tls=spice",
                  "--train=nothing", EAGER)


@pytest.mark.parametrize("cores", [2, 4])
@pytest.mark.parametrize("surprise", [*scenarios("surprises.c"), "sum", "unmap", "circle"])
def test_a_trained_loop_survives_what_training_never_did(programs, trained, surprise, cores):
    expected = programs.expected("surprises.c", surprise)
    done = simulate(trained, surprise, flags=["--check"], settings={"cores": cores})
    assert (done.status, done.stdout) == (expected.status, expected.stdout), done.stderr
    assert done.stats["tls"]["committed"] > ROUNDS / 3
    if surprise == "overflow":
        assert done.stats["cores"][1]["cycle_stack"]["overflow"] > 0


def test_an_end_marker_lists_the_registers_of_its_live_outs(tmp_path):
    source = tmp_path / "both.c"
    source.write_text("""struct node { struct node *next; double weight; } *volatile list;
        int main(void) {
            struct node *n = list; double sum = 0; int count = 0;
            do { sum += n->weight; count++; } while ((n = n->next));
            return sum / count;
        }""")
    program = spmtcc(tmp_path / "both", source, "--tls=spice", "--loop=both.c:4", "--markers-only")
    section = tmp_path / "markers"
    run("llvm-objcopy-19", f"--dump-section=.spmt.markers={section}", program)
    # isa/marker.h: the record of "both.c" takes 40 bytes, and kind 3 ends a region.
    live_outs, = (target for kind, target in struct.iter_unpack("<4xH18xQ8x", section.read_bytes())
                  if kind == 3)
    integer, floating = sorted([live_outs & 63, live_outs >> 6 & 63])
    assert 0 < integer < 32 <= floating
    assert live_outs >> 12 == 1 << 51


def test_a_loop_that_never_wins_backs_off(programs):
    baseline = programs.check("balance.c", "hopeless", options=["--markers-only"])
    patient = programs.check("balance.c", "hopeless", options=[EAGER])
    wary = programs.check("balance.c", "hopeless")
    assert wary["tls"]["spawned"] < patient["tls"]["spawned"] / 5
    assert region_cycles(wary) < 1.1 * region_cycles(baseline)


def test_a_minimum_search_runs_two_and_a_half_times_as_fast(tmp_path):
    source = ROOT / "workloads" / "list_minimum.c"
    line = next(number for number, text in enumerate(source.read_text().splitlines(), 1)
                if "job = list->next" in text)
    spice = ["--tls=spice", f"--loop=list_minimum.c:{line}"]
    baseline, marked, parallel = (
        simulate(spmtcc(tmp_path / f"build{i}", source, *options), 1000, 1000, 1)
        for i, options in enumerate([[], [*spice, "--markers-only"], spice]))
    assert parallel.stdout == baseline.stdout
    assert baseline.stats["cycles"] >= 2.5 * parallel.stats["cycles"]
    assert marked.stats["cycles"] == pytest.approx(baseline.stats["cycles"], rel=0.01)
    for done in marked, parallel:
        assert [(r["line"], r["invocations"]) for r in done.stats["regions"]] == [(line, 1000)]
