"""SpMT programs print what plain clang's do under qemu, and their threads really commit."""
import functools
import json
import re

import pytest
from tools import GUEST, ROOT, SPMTCC, clang, qemu, run, simulate, spmtcc

SHAPES = GUEST / "spmt" / "shapes.c"
WORKLOADS = [workload for workload
             in json.loads((ROOT / "workloads" / "workloads.json").read_text())["workloads"]
             if workload.get("scheme") == "spmt"]
PRESETS = ["itanium2-cmp", "spmt-ooo"]
ROUNDS = 60  # as in scenario.h


def scenarios(source):
    return re.findall(r"ENTRY\((\w+)\)", source.read_text())


def line_of(text, source=SHAPES):
    return next(number for number, line in enumerate(source.read_text().splitlines(), 1)
                if text in line)


class Programs:
    """Builds each variant once."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def path(self):
        self.count += 1
        return self.folder / f"program{self.count}"

    @functools.cache
    def plain(self, *inputs):
        return clang(self.path(), *inputs, "-lm")

    @functools.cache
    def spmt(self, *words):
        program = self.path()
        return spmtcc(program, *words, "-lm", "--tls=spmt", f"--report={program}.report")

    @functools.cache
    def profile(self, scenario):
        profile = self.path()
        done = simulate(self.spmt(SHAPES, "--profile-generate"), scenario,
                        flags=["--profile", profile])
        assert done.status == 0, done.stderr
        return f"--profile-use={profile}"

    def shape(self, scenario, *options):
        return self.spmt(SHAPES, self.profile(scenario), *options)

    def check(self, inputs, program, *arguments, preset=PRESETS[0]):
        """The statistics of a run that behaves as the plain build, and as its own shadow."""
        expected = qemu(self.plain(*inputs), *arguments)
        assert expected.stdout
        done = simulate(program, *arguments, flags=["--check", "--config", preset])
        assert done.stdout == expected.stdout, done.stderr
        assert done.status == (expected.status if expected.status >= 0 else 128 - expected.status)
        return done.stats


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("spmt"))


def report_of(program):
    return open(f"{program}.report").read()


def verdicts(program, line, verdict="chosen"):
    return re.findall(rf"shapes\.c:{line}:.*: {verdict}: (.*)", report_of(program))


def committed_at(stats, line):
    return sum(spawn["committed"] for spawn in stats["spawns"]
               if (spawn["file"], spawn["line"]) == ("shapes.c", line))


def marked_shapes():
    """Each comment's line and text, with the scenario that is defined at or after it."""
    lines = SHAPES.read_text().splitlines()
    for number, line in enumerate(lines, 1):
        mark = re.search(r"/\* spmt: (.*) \*/", line)
        if not mark:
            continue
        start = max(i for i in range(number) if re.match(r"SCENARIO|APART", lines[i]))
        name = re.search(r"^SCENARIO (\w+)", "\n".join(lines[start:]), re.MULTILINE)[1]
        yield pytest.param(name, number + line.lstrip().startswith("/*"), mark[1], id=name)


@pytest.mark.parametrize("scenario, line, expected", marked_shapes())
def test_each_shape_gets_its_thread_and_that_commits(programs, scenario, line, expected):
    program = programs.shape(scenario)
    assert any(re.search(expected, verdict) for verdict in verdicts(program, line))
    stats = programs.check([SHAPES], program, scenario)
    assert committed_at(stats, line) > 10


def test_a_counter_that_is_also_read_stays_shared(programs):
    program = programs.spmt(SHAPES, "--everywhere")
    threads = verdicts(program, line_of("left = glimpsing_halves"))
    assert threads and not any("counts" in thread for thread in threads)
    programs.check([SHAPES], program, "counter_that_is_read")


TRAPS = [GUEST / "spice" / name for name in ("live_ins.c", "effects.c", "surprises.c")]


@pytest.mark.parametrize("source", [*TRAPS, SHAPES], ids=lambda source: source.stem)
def test_threads_everywhere_run_sequentially_on_other_machines(programs, source):
    for scenario in scenarios(source):
        expected = qemu(programs.plain(source), scenario)
        done = qemu(programs.spmt(source, "--everywhere"), scenario)
        assert (done.status, done.stdout) == (expected.status, expected.stdout), scenario


# The presets take turns, to keep the test short.
@pytest.mark.parametrize("source, scenario, preset", [
    pytest.param(source, scenario, PRESETS[i % 2], id=f"{source.stem}-{scenario}")
    for source in TRAPS for i, scenario in enumerate(scenarios(source))])
def test_threads_everywhere_survive_the_traps(programs, source, scenario, preset):
    stats = programs.check([source], programs.spmt(source, "--everywhere"), scenario, preset=preset)
    assert any(spawn["committed"] for spawn in stats["spawns"] if spawn["file"] == source.name)


@pytest.mark.parametrize("fate, preset",
                         zip(["removed", "freed", "unmapped", "circling"], 2 * PRESETS))
def test_a_prelude_may_follow_a_stale_list(programs, fate, preset):
    source = GUEST / "spice" / "stale.c"
    stats = programs.check([source], programs.spmt(source, "--everywhere"), fate, "1", "400",
                           preset=preset)
    assert stats["tls"]["committed"] > 100


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload["name"])
def test_trained_workloads_commit_threads(programs, workload, preset):
    inputs = [*(ROOT / "workloads" / source for source in workload["sources"]), *workload["flags"]]
    program = programs.spmt(*inputs, f"--train={workload['test']}", "--spmt-without=trial")
    stats = programs.check(inputs, program, *workload["test"].split(), preset=preset)
    assert stats["tls"]["committed"] > 20


def test_recursion_runs_twice_as_fast_and_its_region_is_marked(programs):
    options = ["--train=two_recursive_calls", "--trials=3"]
    baseline, marked, parallel = (
        simulate(program, "two_recursive_calls").stats for program in (
            spmtcc(programs.path(), SHAPES, "-lm"),
            programs.spmt(SHAPES, *options, "--markers-only"), programs.spmt(SHAPES, *options)))
    assert baseline["cycles"] > 2 * parallel["cycles"]
    assert marked["cycles"] == pytest.approx(baseline["cycles"], rel=0.01)
    assert marked["tls"]["spawned"] == 0
    regions = [{(region["line"], region["invocations"]) for region in stats["regions"]
                if region["invocations"]} for stats in (marked, parallel)]
    assert regions[0] and regions[0] == regions[1]
    assert "kept by the trials" in report_of(programs.spmt(SHAPES, *options))


def test_a_named_loop_is_the_only_thread_and_needs_no_profile(programs):
    line = line_of("spmt: loop thread.*1 precomputed, 0 late, sum")
    program = programs.spmt(SHAPES, f"--loop=shapes.c:{line}")
    stats = programs.check([SHAPES], program, "list_cursor")
    assert [(spawn["kind"], spawn["line"]) for spawn in stats["spawns"]] == [("loop", line)]
    assert committed_at(stats, line) > 5 * ROUNDS


def test_static_estimates_say_so_and_find_a_recursion(programs):
    program = programs.path()
    done = run(SPMTCC, SHAPES, "-lm", "--tls=spmt", "-o", program)
    assert "with no profile, static estimates" in done.stderr
    stats = programs.check([SHAPES], program, "two_recursive_calls")
    assert committed_at(stats, line_of("left = larger_half")) > ROUNDS


@pytest.mark.parametrize("kinds", ["loop", "independent", "speculative", "loop,speculative"])
def test_only_the_kinds_asked_for_are_chosen(programs, kinds):
    report = report_of(programs.spmt(SHAPES, "--everywhere", f"--spmt-threads={kinds}"))
    assert set(re.findall(r"chosen: (?:control-)?(\w+) thread", report)) == set(kinds.split(","))


def test_the_count_model_does_not_see_how_late_a_value_is_needed(programs):
    line = line_of("left = larger_half")
    delays = [int(re.search(r"delay (\d+)%", verdicts(program, line)[0])[1]) for program in (
        programs.shape("two_recursive_calls"),
        programs.shape("two_recursive_calls", "--spmt-model=count"))]
    assert delays == [0, 25]


@pytest.mark.parametrize("scenario, option, reason", [
    ("list_cursor", "--spmt-max-size=300", "too long for threads"),
    ("list_cursor", "--spmt-min-size=1000000", "too short for threads"),
    ("list_cursor", "--set=cores=1", "one core"),
    ("leaping_generator", "--spmt-without=precompute", "value from line"),
    ("first_minimum", "--spmt-threads=independent", "leaves loops out"),
])
def test_the_report_says_why_a_loop_is_declined(programs, scenario, option, reason):
    line, = (shape.values[1] for shape in marked_shapes() if shape.values[0] == scenario)
    program = programs.shape(scenario, option)
    assert not any("loop thread" in verdict for verdict in verdicts(program, line))
    assert any(reason in verdict for verdict in verdicts(program, line, "declined"))


def test_without_sinking_no_thread_reduces_or_counts_by_itself(programs):
    sunk = re.compile(r"late, |by itself")
    assert len(set(sunk.findall(report_of(programs.spmt(SHAPES, "--everywhere"))))) == 2
    plain = programs.spmt(SHAPES, "--everywhere", "--spmt-without=all")
    assert not sunk.search(report_of(plain))
    assert programs.check([SHAPES], plain, "ordered_sum")["tls"]["committed"] > ROUNDS


def test_the_delay_limit_declines_a_dependent_thread(programs):
    line = line_of("left = glimpsing_halves")
    assert verdicts(programs.shape("counter_that_is_read", "--spmt-max-delay=100"), line)
    strict = programs.shape("counter_that_is_read", "--spmt-max-delay=10")
    assert not verdicts(strict, line)
    assert re.search(r"shapes\.c:\d+ reads what shapes\.c:\d+ stores",
                     verdicts(strict, line, "declined")[0])


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
def test_unusual_code_is_partitioned_or_left_alone(programs, level):
    source = GUEST / "spmt" / "unusual.c"
    program = programs.spmt(source, "--everywhere", level)
    stats = programs.check([source], program)
    reasons = ["not optimised"] if level == "-O0" else ["setjmp", "computed goto", "stack frame"]
    assert all(reason in report_of(program) for reason in reasons)
    assert (stats["tls"]["committed"] > 0) == (level != "-O0")


@pytest.mark.parametrize("options", [["--train=", "--spmt-without=trial"], ["--everywhere"], []],
                         ids=["trained", "everywhere", "estimated"])
@pytest.mark.parametrize("name", ["look_alikes.c", "handler.c"])
def test_values_that_only_look_reducible_keep_their_meaning(programs, name, options):
    source = GUEST / "spmt" / name
    expected = qemu(programs.plain(source))
    program = programs.spmt(source, *options)
    assert "chosen: loop thread" in report_of(program)
    assert expected.stdout and qemu(program).stdout == expected.stdout


def test_exceptions_pass_through_threads(programs):
    inputs = [GUEST / "spmt" / "exceptions.cpp", "-lstdc++"]
    program = programs.spmt(*inputs, "--everywhere")
    assert programs.check(inputs, program)["tls"]["committed"] > 100
    assert "exception that this function handles" in report_of(program)
