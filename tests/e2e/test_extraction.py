"""What spmtcc --extraction says of kernels whose behaviour is known from their source."""
import json
import re

import pytest
from tools import GUEST, SPMTCC, SPMTSIM, qemu, run, simulate, spmtcc

KERNELS = GUEST / "extraction" / "kernels.c"
ROUNDS, WINDOW = 200, 100
SECTIONS = ("sites", "memory_sets", "hot_paths", "threads", "bases", "visits", "shapes",
            "references")


def place(comment):
    """Of the line of the kernels that ends with that comment."""
    lines = KERNELS.read_text().splitlines()
    [number] = [i + 1 for i, line in enumerate(lines) if line.endswith(f"/* {comment} */")]
    return f"kernels.c:{number}"


def fields(text):
    """`name 3` gives 3.0, and `name -4..7` gives (-4, 7)."""
    found = re.findall(r"[:,] ([a-z ]+) (-?\d+(?:\.\d+)?)(?:\.\.(-?\d+))?", text)
    return {"text": text, **{name: (int(first), int(last)) if last else float(first)
                             for name, first, last in found}}


def parse(text):
    """A loop goes by its function, and only the hottest of a function is kept."""
    listing = {"sets": {}, "threads": {}, "paths": []}
    for line in text.splitlines():
        if line.startswith("hot functions:"):
            listing["hot"] = line.split()[2:]
        elif match := re.match(r"path ([\d.]+)%: (.*)", line):
            listing["paths"].append((float(match[1]), match[2].split()))
        elif match := re.match(r"set (.*?): ", line):
            listing["sets"][match[1]] = fields(line)
        elif match := re.match(r"thread ([\w.]+)(, loop)?", line):
            thread = {**fields(line), "bases": [], "references": [], "tables": [], "history": [],
                      "declined": None}
            listing["threads"].setdefault(match[1] + (" loop" if match[2] else ""), thread)
        elif line.startswith("  declined: "):
            thread["declined"] = line.split(": ", 1)[1]
        elif line.startswith("  base"):
            thread["bases"].append(fields(line))
        elif line.startswith("  reference"):
            thread["references"].append(fields(line))
        elif match := re.match(r"  history of (.*): ", line):
            thread["history"] = match[1].split()
        elif line.startswith("  history value"):
            thread["tables"].append(fields(line))
        elif line.startswith("    base"):
            thread["tables"][-1].update(fields(line))
    return listing


def extract(folder, *options, source=KERNELS):
    return run(SPMTCC, source, "--tls=coproc", "--config=soc-coproc", "--extraction=-", *options,
               "-o", folder / "program")


def listing_of(folder, *options, source=KERNELS):
    done = extract(folder, *options, source=source)
    assert done.status == 0, done.stderr
    return parse(done.stdout.decode())


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    return spmtcc(tmp_path_factory.mktemp("kernels") / "probed", KERNELS, "--tls=coproc",
                  "--profile-generate")


@pytest.fixture(scope="module")
def profile(probed):
    assert run(SPMTSIM, probed, cwd=probed.parent).status == 0
    return probed.parent / "spmt.profile"


@pytest.fixture(scope="module")
def listing(profile):
    return listing_of(profile.parent, "--profile-use", profile)


@pytest.fixture(scope="module")
def threads(listing):
    return listing["threads"]


def base_into(thread, name):
    [base] = [base for base in thread["bases"] if f"into {name}:" in base["text"]]
    return base


def heap(comment):
    return f"the heap block from {place(comment)}"


def tables(thread):
    return sorted((table["activations"], table["most bytes"]) for table in thread["tables"])


def test_the_probed_program_runs_anywhere(probed):
    assert qemu(probed).stdout == b"round 0\nround 100\n"


def test_hot_functions_are_those_that_take_time(listing):
    assert listing["hot"][0] == "main"
    assert {"smooth", "walk", "fibonacci"} <= set(listing["hot"])
    assert not {"release", "pick_table"} & set(listing["hot"])


def test_a_loop_without_branches_is_one_hot_path_with_about_its_share(listing, threads):
    [share] = [share for share, keys in listing["paths"] if keys == [place("smooths")]]
    assert share == pytest.approx(threads["smooth loop"]["coverage"], rel=0.25)
    assert sum(share for share, _ in listing["paths"]) > 90


def test_candidates_nest_from_the_inner_loop_to_the_whole_call(threads):
    nest = [threads[name] for name in ("smooth loop", "smooth", "smooth_windows loop")]
    assert [thread["activations"] for thread in nest] == [ROUNDS, ROUNDS, 1]
    assert nest[0]["length"] < nest[1]["length"] < nest[2]["length"] / ROUNDS
    assert not any(thread["declined"] for thread in nest)


def test_the_distance_between_activations_is_what_runs_in_between(threads):
    # They take turns in a loop that does little else.
    assert threads["blend"]["distance"] == pytest.approx(
        threads["reverse_through_scratch"]["length"], abs=60)


def test_heap_blocks_are_told_apart_through_wrappers_and_have_their_free_points(listing):
    for name, size in ("in", 4 * (ROUNDS * WINDOW + 2)), ("out", 4 * ROUNDS * WINDOW):
        found = listing["sets"][heap(f"creates {name}")]
        assert (found["blocks"], found["largest"]) == (1, size)
        assert found["text"].endswith(f"freed at {place(f'frees {name}')}")


def test_a_set_that_several_calls_free_has_no_free_point(listing):
    frames = listing["sets"][heap("creates frames")]
    assert (frames["blocks"], frames["live"], frames["largest"]) == (3, 3, 2 * WINDOW)
    assert "freed" not in frames["text"]


def test_realloc_frees_one_block_and_creates_another(listing):
    cells = listing["sets"][heap("grows")]
    assert (cells["blocks"], cells["live"], cells["largest"]) == (8, 1, 8 * 4 * WINDOW)


def test_many_live_blocks_are_collapsed(listing):
    nodes = listing["sets"][heap("creates nodes")]
    assert nodes["live"] == 1000
    assert ": values and addresses," in nodes["text"] and "collapsed" in nodes["text"]


def test_globals_and_stack_variables_are_sets(listing):
    data = listing["sets"][f"the variable of shift_halves at {place('declares data')}"]
    assert data["largest"] == 8 * WINDOW
    assert ": values, blocks 1, live 1, largest 400" in listing["sets"]["global scratch"]["text"]
    assert ": addresses," in listing["sets"]["global table"]["text"]


def test_an_extent_is_one_activations_and_a_reference_is_the_whole_runs(threads):
    source = base_into(threads["smooth"], heap("creates in"))
    assert source["touched"] == source["read first"] == (-4, 4 * WINDOW + 3)
    assert "written" not in source
    result = base_into(threads["smooth"], heap("creates out"))
    assert result["touched"] == result["written"] == (0, 4 * WINDOW - 1)
    assert "read first" not in result
    [first] = [reference for reference in threads["smooth"]["references"]
               if f"{place('smooths')}, R" in reference["text"]]
    assert (first["count"], first["offsets"]) == (ROUNDS * WINDOW, (0, 4 * ROUNDS * WINDOW - 1))


def test_bases_are_followed_into_calls(threads):
    result = base_into(threads["smooth_windows loop"], heap("creates out"))
    assert result["written"] == (0, 4 * ROUNDS * WINDOW - 1)
    assert (result["advance"], result["lag"]) == (4 * WINDOW, 0)


def test_what_an_activation_writes_first_need_not_be_copied_in(threads):
    assert "read first" not in base_into(threads["reverse_through_scratch"], "global scratch")
    second_loop = base_into(threads["reverse_through_scratch loop"], "global scratch")
    assert second_loop["read first"] == (0, 4 * WINDOW - 1)
    assert second_loop["lag"] == 4 * (WINDOW - 1)


def test_two_live_blocks_of_one_set_have_a_base_each(threads):
    bases = threads["blend"]["bases"]
    assert [base["touched"] for base in bases] == [(0, 2 * WINDOW - 1)] * 2
    assert all(heap("creates frames") in base["text"] and "overlapped" not in base
               for base in bases)


def test_bases_in_one_block_overlap_only_when_their_extents_meet(threads):
    assert [base["overlapped"] for base in threads["shift"]["bases"]] == [ROUNDS / 4] * 2


def test_a_scalar_pointer_is_a_base(threads):
    cursor = base_into(threads["put_run"], "global write_stream.bytes")
    assert re.search(r"scalar pointer at base \d\+8,", cursor["text"])
    assert cursor["written"] == (0, WINDOW - 1)


def test_a_set_that_holds_pointers_is_declined(threads):
    assert threads["walk"]["declined"] == (
        f"{heap('creates nodes')} holds pointers, which it loads at {place('loads next')}")
    assert "holds pointers" in threads["sum_rows"]["declined"]


def test_a_rare_library_call_is_left_out_and_a_common_one_declines(threads):
    rare = threads["complain_sometimes"]
    assert (rare["departures"], rare["declined"]) == (2, None)
    assert threads["complain_often"]["declined"] == (
        "it would leave its paths in 50% of its activations, chiefly to call fflush at "
        + place("flushes"))


def test_a_recursion_is_declined(threads):
    assert "recursion" in threads["fibonacci"]["declined"]


def test_longjmp_ends_activations(threads):
    loop = threads["jump_out loop"]
    assert loop["activations"] == ROUNDS
    assert base_into(loop, "global scratch")["written"] == (0, 4 * WINDOW - 1)


def test_a_function_that_a_library_calls_back_ends_at_its_return(threads):
    # Two loads and a subtraction, and their addresses. The rest is qsort's.
    assert threads["compare"]["length"] < 8 < threads["compare"]["distance"]


@pytest.mark.parametrize("name, comments, expected", [
    ("after_branch", ["picks the table"], [(50, 2048), (150, 16)]),
    ("after_two_branches", ["picks the table", "halves"],
     [(25, 128), (25, 2048), (75, 1), (75, 16)]),
    ("after_select", ["selects"], [(40, 2048), (160, 16)]),
    ("from_two_calls", ["first call"], [(200, 16), (200, 2048)]),
    ("alike_after_branch", [], []),
])
def test_history_has_just_the_branches_that_tell_extents_apart(threads, name, comments, expected):
    assert threads[name]["history"] == [place(comment) for comment in comments]
    assert tables(threads[name]) == expected


@pytest.mark.parametrize("length, expected", [(0, []), (1, [(50, 2048), (150, 16)])])
def test_the_length_of_history_can_be_limited(profile, tmp_path, length, expected):
    found = listing_of(tmp_path, "--profile-use", profile, f"--coproc-history={length}")
    assert tables(found["threads"]["after_two_branches"]) == expected


def test_training_gives_what_the_three_steps_do(listing, tmp_path):
    trained = listing_of(tmp_path, "--train=", "--trials=2")
    assert trained["sets"] == listing["sets"]
    assert trained["threads"]["smooth"]["bases"] == listing["threads"]["smooth"]["bases"]


def test_the_profile_also_serves_spice(profile, tmp_path):
    done = run(SPMTCC, KERNELS, "--tls=spice", "--profile-use", profile, "--report=-", "-o",
               tmp_path / "program")
    assert done.status == 0, done.stderr
    assert b"of a profiled run" in done.stdout


def refusal(profile, folder, change):
    document = json.loads(profile.read_text())
    change(document["sections"])
    (folder / "changed").write_text(json.dumps(document))
    done = extract(folder, "--profile-use", folder / "changed")
    assert done.status == 1
    [line] = done.stderr.splitlines()
    return line


def test_a_profile_without_a_trace_is_refused(profile, tmp_path):
    line = refusal(profile, tmp_path, lambda sections: [sections.pop(name) for name in SECTIONS])
    assert "it has no trace; profile the program again with --tls=coproc" in line


def test_a_trace_of_other_sites_is_refused(profile, tmp_path):
    line = refusal(profile, tmp_path, lambda all: all["sites"]["rows"][0].update(checksum="0"))
    assert "does not match the source" in line


def test_a_later_version_of_a_section_is_refused(profile, tmp_path):
    line = refusal(profile, tmp_path, lambda sections: sections["shapes"].update(version=2))
    assert "section 'shapes' has version 2" in line


@pytest.mark.parametrize("section, field, value", [
    ("memory_sets", "kind", 9), ("hot_paths", "keys", [10 ** 6]), ("threads", "scope", 0),
    ("bases", "scope", -1), ("visits", "block", -1), ("shapes", "true", [0]),
    ("references", "base", 64),
])
def test_a_damaged_row_is_named(profile, tmp_path, section, field, value):
    line = refusal(profile, tmp_path, lambda all: all[section]["rows"][0].update({field: value}))
    assert f"damaged: row 1 of section '{section}'" in line


def test_a_damaged_table_of_sites_is_refused(probed, tmp_path):
    damaged = tmp_path / "damaged"
    damaged.write_bytes(probed.read_bytes().replace(b'"sites":[[', b'"sites":[{'))
    done = run(SPMTSIM, damaged, cwd=tmp_path)
    assert done.status != 0
    assert "table of sites is damaged" in done.stderr


def test_a_thread_copies_only_what_its_history_foretells(tmp_path):
    source = GUEST / "extraction" / "history.c"
    rounds, large = 160, 16384
    runs = []
    # Without history the copies cost too much, so the loop has to be asked for.
    for options in ["--coproc-history=0", "--loop=history.c:15"], ["--trials=2"]:
        program = spmtcc(tmp_path / "program", source, "--tls=coproc", "--train=80", *options)
        runs.append(simulate(program, rounds, flags=["--config=soc-coproc", "--check"]))
        assert (runs[-1].status, runs[-1].stdout) == (0, qemu(program, rounds).stdout)
    without, with_history = (
        max(done.stats["coproc"]["threads"], key=lambda thread: thread["activations"])
        for done in runs)
    assert (with_history["activations"], with_history["aborts"]) == (rounds, 0)
    assert without["bytes_in"] >= rounds * large
    assert rounds * large / 8 <= with_history["bytes_in"] < rounds * large / 4
    assert runs[1].stats["cycles"] < runs[0].stats["cycles"]
