"""Every workload prints the same on the simulator as plain clang's build does under qemu."""
import json
import re

import pytest

from tools import ROOT, clang, outside_host, qemu, run, simulate, spmtcc

FOLDER = ROOT / "workloads"
WORKLOADS = json.loads((FOLDER / "workloads.json").read_text())["workloads"]


def each(workloads):
    return pytest.mark.parametrize("workload", workloads, ids=lambda workload: workload["name"])


def compiler_inputs(workload):
    return [*(FOLDER / source for source in workload["sources"]), *workload["flags"]]


@each(WORKLOADS)
def test_output_matches_qemu(workload, tmp_path):
    inputs = compiler_inputs(workload)
    arguments = workload["test"].split()
    expected = qemu(clang(tmp_path / "reference", *inputs), *arguments)
    assert expected.status == 0 and expected.stdout, expected.stderr

    program = spmtcc(tmp_path / "program", *inputs)
    runs = [simulate(program, *arguments, flags=flags)
            for flags in (["--functional"], [], ["--lockstep"])]
    for done in runs:
        assert (done.status, done.stdout) == (0, expected.stdout), done.stderr
        assert done.stats["instructions"] == runs[0].stats["instructions"]
    assert outside_host(runs[1].stats) == outside_host(runs[2].stats)


@each([workload for workload in WORKLOADS if "loop" in workload])
def test_hot_loop_is_a_loop_of_its_function(workload):
    source, line = workload["loop"].split(":")
    lines = (FOLDER / source).read_text().splitlines()[:int(line)]
    assert source in workload["sources"]
    assert re.match(r"\s*(for|while|do|HASH_ITER|DL_FOREACH)\b", lines[-1])
    signatures = re.findall(r"^\w.*?(\w+)\(", "\n".join(lines), re.MULTILINE)
    assert signatures[-1] == workload["function"]


@each([workload for workload in WORKLOADS if "loop" in workload])
def test_training_chooses_the_hot_loop_and_the_shadow_agrees(workload, tmp_path):
    inputs = compiler_inputs(workload)
    program = spmtcc(tmp_path / "program", *inputs, "--tls=spice", f"--train={workload['test']}")
    done = simulate(program, *workload["test"].split()[:-1], 4, flags=["--check"])
    assert done.status == 0, done.stderr
    committed = {f"{region['file']}:{region['line']}": region["tls"]["committed"]
                 for region in done.stats["regions"]}
    assert committed[workload["loop"]] > 100


@each([workload for workload in WORKLOADS if "roi" in workload])
def test_region_of_interest_is_a_function_that_main_calls(workload, tmp_path):
    program = spmtcc(tmp_path / "program", *compiler_inputs(workload))
    listing = run("llvm-objdump-19", "--disassemble-symbols=main", program).stdout.decode()
    assert listing.count(f"<{workload['roi']}>") == 1


@each(WORKLOADS)
def test_measuring_and_training_use_different_seeds(workload):
    for size in {"bench", "measure"} & set(workload):
        assert workload[size].split()[-1] != workload["train"].split()[-1]


def test_the_manual_names_real_loops():
    manual = (ROOT / "docs" / "workloads.md").read_text()
    named = set(re.findall(r"--loop (\S+:\d+)", manual))
    assert named and named <= {workload.get("loop") for workload in WORKLOADS}


def test_every_source_belongs_to_a_listed_workload():
    listed = {source for workload in WORKLOADS for source in workload["sources"]}
    assert listed == {path.name for path in FOLDER.glob("*.c")}
