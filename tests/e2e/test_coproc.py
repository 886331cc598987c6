"""spmtcc --tls=coproc: which threads it builds, and that they compute what qemu does."""
import functools

import pytest

from tools import GUEST, SPMTCC, qemu, run, simulate, spmtcc

KERNELS = GUEST / "coproc" / "kernels.c"
MACHINE = "--config=soc-coproc"
LOCAL_MEMORY = 64 * 1024
VISITS = 200  # of the alias kernel


def line_of(name):
    lines = KERNELS.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {name}: */" in line)


def named(name):
    return f"--loop=kernels.c:{line_of(name)}"


class Build:
    def __init__(self, folder, *options):
        self.program = spmtcc(folder / "program", KERNELS, "-lm", "--tls=coproc", *options,
                              "--report", folder / "report")
        self.report = (folder / "report").read_text()

    def verdict(self, name):
        return next(line for line in self.report.splitlines()
                    if f"kernels.c:{line_of(name)}:" in line)

    def run(self, arguments, **options):
        """Returns the statistics of a checked run whose output is qemu's."""
        done = simulate(self.program, *arguments.split(), flags=[MACHINE, "--check"], **options)
        assert (done.status, done.stdout) == (0, qemu(self.program, *arguments.split()).stdout), \
            done.stderr
        return done.stats

    def thread(self, name, arguments, **options):
        threads = self.run(arguments, **options)["coproc"]["threads"]
        return next(thread for thread in threads if thread["line"] == line_of(name))


@pytest.fixture(scope="module", name="build")
def build_fixture(tmp_path_factory):
    """Builds once for each training run, which may be None, and options."""
    probed = spmtcc(tmp_path_factory.mktemp("probed") / "program", KERNELS, "-lm", "--tls=coproc",
                    "--profile-generate")

    @functools.cache
    def build(training, *options):
        folder = tmp_path_factory.mktemp("build")
        if training is None:
            return Build(folder, *options)
        simulate(probed, *training.split(), flags=["--profile", folder / "profile"])
        return Build(folder, "--profile-use", folder / "profile", *options)

    return build


def test_a_loop_over_more_data_than_local_memory_is_cut_into_launches(build):
    size = 100000
    thread = build("stream 4000 0").thread("blend", f"stream {size} 0")
    assert thread["aborts"] == 0
    assert thread["activations"] >= 2 * 4 * size / LOCAL_MEMORY
    assert thread["local_memory"] <= LOCAL_MEMORY


def test_only_what_is_read_goes_in_and_only_what_is_written_comes_back(build):
    size = 100000
    thread = build("stream 4000 0").thread("blend", f"stream {size} 0")
    # Each way is one array of 4-byte numbers; the rest is code, descriptors and scalars.
    assert 4 * size <= thread["bytes_in"] < 1.1 * 4 * size
    assert 4 * size <= thread["bytes_out"] < 1.1 * 4 * size


def test_ranges_from_loop_bounds_need_no_guard(build):
    assert ", guards 0 " in build("stream 4000 0").verdict("blend")


def test_threads_are_faster_than_the_same_regions_marked_only(build):
    threads, marked = build("stream 4000 0"), build("stream 4000 0", "--markers-only")
    assert marked.report == threads.report
    before, after = marked.run("stream 50000 0"), threads.run("stream 50000 0")
    assert before["coproc"]["activations"] == 0
    assert before["cycles"] > 1.3 * after["cycles"]


def test_a_smaller_local_memory_than_compiled_for_only_makes_more_launches(build):
    thread = build("stream 4000 0").thread("blend", "stream 20000 0",
                                           settings={"coproc.local_memory": "8KB"})
    assert thread["aborts"] == 0 and thread["local_memory"] <= 8 * 1024


def test_an_untrained_path_aborts_one_launch_and_the_loop_goes_on(build):
    thread = build("path 4000 0").thread("scan", "path 100000 50000")
    assert thread["aborts"] == thread["aborts_by_cause"]["path"] == 1
    assert thread["bytes_out"] > 0.8 * 4 * 100000


def test_an_untrained_range_aborts(build):
    program = build("range 4000 0", named("gather"))
    assert program.thread("gather", "range 4000 0")["aborts"] == 0
    assert program.thread("gather", "range 4000 60000")["aborts_by_cause"]["bounds"] == 1


def test_an_untrained_alias_aborts(build):
    thread = build("alias 1000 0").thread("blend", "alias 1000 1")
    assert thread["aborts"] == thread["aborts_by_cause"]["alias"] == 1
    assert thread["activations"] == VISITS


def test_a_trained_alias_is_mapped_as_one_set(build):
    thread = build("alias 1000 5", named("blend")).thread("blend", "alias 1000 100")
    assert (thread["activations"], thread["aborts"]) == (VISITS, 0)


def test_a_thread_that_keeps_aborting_stops_being_launched(build):
    thread = build("alias 1000 0").thread("blend", f"alias 1000 {VISITS}")
    assert thread["aborts"] == thread["activations"] < VISITS / 20


@pytest.mark.parametrize("twist", [0, 9])
def test_the_window_of_a_scalar_pointer_in_a_callee_follows_it(build, twist):
    program = build("cursor 4000 0", named("pack"))
    assert "calls 1" in program.verdict("pack")
    thread = program.thread("pack", f"cursor 150000 {twist}")
    assert thread["aborts"] == 0 and thread["bytes_out"] > LOCAL_MEMORY


def test_one_access_may_go_to_either_of_two_blocks_of_a_set(build):
    thread = build("swap 300 0", named("relax")).thread("relax", "swap 900 1")
    assert thread["activations"] > 0 and thread["aborts"] == 0


def test_history_keeps_the_table_that_a_visit_does_not_read_out_of_local_memory(build):
    def bytes_in(*options):
        thread = build("history 2000 0", named("shade"), *options).thread("shade", "history 2000 1")
        assert thread["aborts"] == 0
        return thread["bytes_in"] / thread["activations"]

    assert bytes_in("--coproc-history=0") - bytes_in() == pytest.approx(16 * 1024, rel=0.05)


def test_constants_roots_and_roundings_need_no_main_memory(build):
    program = build(None, named("lengths"))
    thread = program.thread("lengths", "real 3000 0")
    assert thread["activations"] > 0 and thread["aborts"] == 0
    # The root of a negative number sets errno.
    assert program.thread("lengths", "real 3000 1")["aborts_by_cause"]["path"] == 1


@pytest.mark.parametrize("training, options, name, reason", [
    ("list 20000 0", [], "walk", "holds pointers"),
    ("real 3000 0", ["--set=coproc.double=false"], "lengths", "lacks double-precision"),
    ("brief 2000 0", [], "brief", "system calls (fflush)"),
    ("brief 2000 0", [], "blend", "cannot pay"),
    ("swap 3000 0", ["--set=coproc.local_memory=8KB"], "relax", "more than local memory"),
    ("stream 4000 0", ["--set=coproc.instruction_memory=64"], "blend", "instruction memory"),
    ("stream 4000 0", ["--config=itanium2-cmp"], "blend", "has no coprocessor"),
])
def test_a_declined_candidate_is_reported_with_its_reason(build, training, options, name, reason):
    verdict = build(training, *options).verdict(name)
    assert ": declined: " in verdict and reason in verdict


def test_visits_that_turn_out_too_short_stay_on_the_main_processor(build):
    thread = build("stream 4000 0").thread("blend", "brief 2000 0")
    assert (thread["activations"], thread["skipped"]) == (0, 2000)


def test_naming_a_loop_that_holds_pointers_is_an_error(tmp_path):
    done = run(SPMTCC, KERNELS, "-lm", "--tls=coproc", named("walk"), "-o", tmp_path / "program")
    assert done.status == 1 and "holds pointers" in done.stderr


def test_without_a_profile_only_loops_with_known_ranges_are_chosen(build):
    program = build(None)
    assert ": chosen: " in program.verdict("blend")
    assert "its ranges rest on data" in program.verdict("gather")
    assert program.thread("blend", "stream 30000 0")["aborts"] == 0


@pytest.mark.parametrize("arguments", [
    "stream 20000 0", "alias 300 50", "path 20000 9000", "range 4000 60000", "cursor 20000 9",
    "swap 500 1", "real 500 1", "list 500 0", "brief 100 0", "history 700 1"])
def test_threads_everywhere_change_no_result(build, arguments):
    assert build(None, "--everywhere").run(arguments)["coproc"]["activations"] > 0
