"""What spmtcc --dependences says of functions whose behaviour is known from their source."""
import json
import re
from pathlib import Path

import pytest
from tools import GUEST, SPMTCC, SPMTSIM, run, spmtcc

FLOWS = GUEST / "profile" / "flows.c"
NEWER_SECTIONS = ("edges", "call_lengths", "scopes", "flows")


def numbers(text):
    return {name: float(value) for name, value in re.findall(r"[;,] ([a-z ]+) (-?[\d.]+)", text)}


def listing(folder, *options, source=FLOWS):
    """From `function` or `function loop` to its outermost such scope."""
    done = run(SPMTCC, source, *options, "--dependences=-", "-o", folder / "program")
    assert done.status == 0, done.stderr
    scopes = {}
    for line in done.stdout.decode().splitlines()[1:]:
        if not line.startswith(" "):
            scope = {"text": line, "flows": [], **numbers(line)}
            name, is_loop = re.match(r"([\w.]+)(, loop)?", line).groups()
            scopes.setdefault(f"{name} loop" if is_loop else name, scope)
        else:
            basis, ends = re.match(r"  (\w+): (.*?);", line).groups()
            scope["flows"].append({"basis": basis, "ends": re.sub(r" at \d+", "", ends),
                                   "text": line, **numbers(line)})
    return scopes


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flows")
    probed = spmtcc(folder / "probed", FLOWS, "--profile-generate")
    assert run(SPMTSIM, probed, cwd=folder).status == 0
    return folder / "spmt.profile"


def with_profile(path):
    return listing(path.parent, "--tls=spmt", "--profile-use", path)


@pytest.fixture(scope="module")
def measured(profile):
    return with_profile(profile)


@pytest.fixture(scope="module")
def estimated(tmp_path_factory):
    return listing(tmp_path_factory.mktemp("estimated"), "--tls=spmt")


@pytest.fixture(params=["measured", "estimated"])
def either(request):
    return request.getfixturevalue(request.param)


def flows(scope, ends):
    return [flow for flow in scope["flows"] if flow["ends"] == ends]


def carried(scope):
    return [flow for flow in scope["flows"] if flow["distance"]]


def test_a_trip_that_updates_its_own_element_depends_on_none(either):
    assert either["independent loop"]["trips"] == 20000
    assert either["independent loop"]["flows"] == []


def test_the_distance_is_in_trips(either):
    [flow] = either["five_back loop"]["flows"]
    assert (flow["ends"], flow["distance"]) == ("store -> load", 5)
    assert flow["probability"] > 0.99


def test_a_call_stands_for_the_global_that_it_updates(either):
    [flow] = either["every_trip loop"]["flows"]
    assert (flow["ends"], flow["distance"]) == ("call of count -> call of count", 1)
    assert flow["probability"] > 0.99 and flow["text"].endswith("through counter")


def test_a_counter_is_predictable(measured):
    assert measured["every_trip loop"]["flows"][0]["predictable"] > 0.99


def test_a_store_in_one_trip_of_ten_reaches_the_next_as_seldom(measured):
    found = flows(measured["one_in_ten loop"], "call of count -> call of read_counter")
    # The distances are 1; 2 and 3; 4 to 7; 8 to 10.
    assert [flow["probability"] for flow in found] == pytest.approx([0.1, 0.2, 0.4, 0.3], abs=0.03)


def test_only_a_profile_sees_that_a_store_is_silent(measured, estimated):
    assert not carried(measured["silent loop"]) and carried(estimated["silent loop"])


def test_scratch_that_each_trip_fills_first_is_not_carried(either):
    assert [(flow["ends"], flow["distance"]) for flow in either["with_scratch loop"]["flows"]] == [
        ("call of fill -> call of add_up", 0)]
    assert either["with_scratch loop"]["flows"][0]["probability"] > 0.5


def test_an_inner_loop_is_one_step(either):
    [flow] = either["wavefront loop"]["flows"]
    assert (flow["ends"], flow["distance"]) == ("loop -> loop", 1)
    assert flow["last store"] == pytest.approx(either["wavefront loop"]["length"], rel=0.05)


def test_loops_that_walk_in_the_same_order_have_little_lag(measured):
    assert measured["wavefront loop"]["flows"][0]["lag"] < 10


def test_a_late_store_and_an_early_load_are_placed_in_their_calls(measured):
    [flow] = flows(measured["after_return loop"], "call of inner_call -> call of load_early")
    assert flow["last store"] == pytest.approx(measured["store_late"]["length"], abs=20)
    assert flow["first load"] < 20


def test_a_return_stands_for_what_the_caller_does_next(measured):
    [flow] = measured["inner_call"]["flows"]
    assert (flow["ends"], flow["probability"]) == ("call of store_late -> return", 1)


def test_recursive_calls_depend_through_malloc_and_not_through_their_own_nodes(either):
    [flow] = flows(either["grow"], "call of grow -> call of grow")
    assert flow["probability"] > 0.9
    assert "recursive" in either["label"]["text"]
    assert not flows(either["label"], "call of label -> call of label")


def test_passes_over_one_tree_depend_on_one_another(either):
    [flow] = flows(either["passes loop"], "call of deepen -> call of deepen")
    assert flow["distance"] == 1 and flow["probability"] > 0.3


def test_recursive_runs_are_all_counted_and_their_time_once(measured):
    # A tree of depth 10 has 2047 nodes, and 2048 null children.
    assert (measured["grow"]["runs"], measured["label"]["runs"]) == (2047, 4095)
    whole = measured["main"]["length"]
    assert measured["label"]["share"] * whole < measured["label"]["length"] * 4095 / 5


def test_typical_trips_are_those_of_the_long_invocations(measured):
    lengths = [1000] * 20 + [500] * 20 + [10] * 20 + [1] * 49 + list(range(1, 100))
    loop = measured["work loop"]
    assert loop["trips"] == pytest.approx(sum(lengths) / len(lengths), abs=0.1)
    assert loop["typical"] == pytest.approx(sum(n * n for n in lengths) / sum(lengths), abs=0.1)


def test_memcpy_is_seen_into(measured):
    [flow] = flows(measured["copies loop"], "copy -> copy")
    assert flow["distance"] == 1 and flow["last store"] > 100


def test_output_makes_trips_depend_on_one_another(either):
    assert flows(either["prints loop"], "call of printf -> call of printf")[0]["distance"] == 1


def test_a_system_call_is_a_wait(measured):
    assert flows(measured["asks loop"], "wait -> call of getpid")[0]["probability"] == 1


def test_steps_that_swap_two_buffers_depend_on_one_another(either):
    assert flows(either["swaps loop"], "loop -> loop")[0]["probability"] > 0.5


def test_code_that_was_not_reached_is_estimated(measured):
    [flow] = flows(measured["main"], "call of one_in_ten -> call of unreached")
    assert flow["basis"] == "estimated"


def test_edges_add_up_to_the_blocks_that_they_lead_to(profile):
    sections = json.loads(profile.read_text())["sections"]
    for block in sections["blocks"]["rows"]:
        entering = [edge["count"] for edge in sections["edges"]["rows"]
                    if edge["to"] == block["block"]]
        assert sum(entering) == (block["count"] if block["block"][1] else 0)


def test_a_profile_without_the_newer_sections_gives_counts_beside_estimates(profile, tmp_path):
    older = json.loads(profile.read_text())
    for name in NEWER_SECTIONS:
        del older["sections"][name]
    Path(tmp_path / "older").write_text(json.dumps(older))
    scopes = with_profile(tmp_path / "older")
    assert scopes["label"]["runs"] == 4095
    assert [flow["basis"] for flow in scopes["every_trip loop"]["flows"]] == ["estimated"]


@pytest.mark.parametrize("old, new, cause", [
    ('"kind": "loop"', '"kind": "knot"', "no kind of step"),
    ('"classes": [', '"classes": [-1, ', "'classes'"),
    ('"runs": 1,', '"runs": 0,', "no runs"),
    ('"to": [', '"to": [7, ', "'to' names no block"),
])
def test_a_damaged_row_gets_its_cause(profile, tmp_path, old, new, cause):
    Path(tmp_path / "damaged").write_text(profile.read_text().replace(old, new))
    done = run(SPMTCC, FLOWS, "--tls=spmt", "--profile-use", "damaged", cwd=tmp_path)
    assert done.status == 1 and cause in done.stderr
