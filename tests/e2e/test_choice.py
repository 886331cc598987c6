"""Which loops spmtcc chooses by itself, and the reasons that it gives."""
import json
import re

import pytest
from tools import GUEST, ROOT, SPMTCC, SPMTSIM, run, simulate, spmtcc

SOURCE = GUEST / "profile" / "loops.c"
LINES = {match[1]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
         if (match := re.search(r"// (\w+)$", line))}
WORKLOADS = [workload for workload in
             json.loads((ROOT / "workloads" / "workloads.json").read_text())["workloads"]
             if "loop" in workload]


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("choice")
    return spmtcc(folder / "plain", SOURCE), spmtcc(folder / "probed", SOURCE, "--profile-generate")


@pytest.fixture
def choose(builds, tmp_path):
    """Builds `program` by a profile of the scenario; returns the report's lines by loop."""
    def build(scenario, *options, nodes=400, rounds=100):
        profile = tmp_path / "profile"
        assert run(SPMTSIM, "--profile", profile, builds[1], scenario, nodes, rounds).status == 0
        done = run(SPMTCC, SOURCE, "--tls=spice", "--profile-use", profile, "--report", "-",
                   *options, "-o", tmp_path / "program")
        assert (done.status, done.stderr) == (0, "")
        return by_loop(done.stdout)
    return build


def by_loop(report):
    return {name: line for line in report.decode().splitlines() for name, number in LINES.items()
            if line.startswith(f"{SOURCE}:{number}:")}


def speed_up(plain, program, *arguments):
    before, after = simulate(plain, *arguments), simulate(program, *arguments)
    assert (after.status, after.stdout) == (0, before.stdout)
    return before.stats["cycles"] / after.stats["cycles"]


@pytest.mark.parametrize("scenario", ["same", "silent", "frames", "tallying", "bytes", "rows"])
def test_a_loop_with_independent_trips_is_chosen_and_gains(choose, builds, tmp_path, scenario):
    assert ": chosen:" in choose(scenario)[scenario]
    assert speed_up(builds[0], tmp_path / "program", scenario, 600, 150) > 2


@pytest.mark.parametrize("scenario, reason", [
    ("other", r"set at loops.c:\d+\) do not recur.*predictability none"),
    ("changing", r"dependence.*loops.c:\d+ reads what an earlier trip stored at .*loops.c:\d+"),
    ("local", "memory dependence"),
    ("copying", "memory dependence.*(memcpy|wordcopy)"),
    ("allocating", "memory dependence.*(malloc|free)"),
    ("jumping", "no other exit"),
    ("writing", "system calls, in .*write"),
])
def test_a_loop_that_would_lose_is_declined_with_its_cause(choose, builds, tmp_path, scenario,
                                                           reason):
    assert re.search(f": declined: .*{reason}", choose(scenario)[scenario])
    assert speed_up(builds[0], tmp_path / "program", scenario, 300, 60) > 0.97


def test_a_short_loop_is_declined_however_well_it_recurs(choose):
    assert re.search("declined: it is too short.*predictability high",
                     choose("short", rounds=5000)["short"])


def test_values_that_recur_in_another_order_are_no_help(choose):
    report = choose("shuffled", nodes=25)
    assert re.search("declined: .*at other places.*predictability high", report["shuffled"])


def test_a_list_that_is_the_same_in_three_rounds_of_five_is_good(choose):
    assert re.search("predictability good, (5[5-9]|6[0-5])%",
                     choose("sometimes", nodes=50, rounds=5000)["sometimes"])


def test_the_better_level_of_a_nest_wins_across_calls(choose):
    report = choose("outer")
    assert "declined: the loops inside it gain more" in report["outer"]
    assert ": chosen:" in report["inner"]


@pytest.mark.parametrize("options, reason", [
    (["--set", "speculation.message_latency=50000"], "too short"),
    (["--set=l2.size=1KB", "--set=l2.ways=2"], "raise l2.size"),
    (["--set", "cores=1"], "one core"),
    (["--set", "speculation.enabled=false"], "no speculation hardware"),
    (["--threads", "1"], "one thread"),
])
def test_the_verdict_depends_on_the_target_machine(choose, options, reason):
    assert re.search(f": declined: .*{reason}", choose("same", *options, nodes=1000)["same"])


def test_a_machine_may_come_from_a_file(choose, tmp_path):
    (tmp_path / "slow.yaml").write_text("speculation: {message_latency: 5000}\n")
    assert ": declined:" in choose("same", "--config", tmp_path / "slow.yaml")["same"]


def test_a_named_loop_overrules_the_profile(choose):
    report = choose("outer", "--loop", f"loops.c:{LINES['outer']}")
    assert ": chosen:" in report["outer"] and "declined: --loop" in report["inner"]


def test_markers_bound_the_same_regions(choose, tmp_path):
    regions = []
    for options in [], ["--markers-only"]:
        choose("rows", *options)
        stats = simulate(tmp_path / "program", "rows", 100, 10).stats
        regions.append([(region["line"], region["invocations"]) for region in stats["regions"]])
        assert (stats["tls"]["spawned"] == 0) == bool(options)
    assert regions[0] == regions[1] and (LINES["rows"], 10) in regions[0]


def test_without_a_profile_it_guesses_and_says_so(builds, tmp_path):
    done = run(SPMTCC, SOURCE, "--tls=spice", "--report=-", "-o", tmp_path / "program")
    assert done.status == 0 and "static estimates" in done.stderr
    assert b"static estimates" in done.stdout.splitlines()[0]
    report = by_loop(done.stdout)
    assert ": chosen:" in report["same"]
    assert all("declined" in report[name] for name in ["allocating", "writing", "recursive"])
    assert speed_up(builds[0], tmp_path / "program", "same", 600, 100) > 2
    assert speed_up(builds[0], tmp_path / "program", "other", 600, 100) > 0.97


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload["name"])
def test_training_finds_the_hot_loop_of_a_workload(workload, tmp_path):
    sources = [ROOT / "workloads" / source for source in workload["sources"]]
    done = run(SPMTCC, *sources, *workload["flags"], "--tls=spice", "--train", workload["train"],
               "--report", "-", "-o", tmp_path / "program")
    assert re.search(f"/{workload['loop']}:.*(: chosen:|runs inside the loop)",
                     done.stdout.decode())
