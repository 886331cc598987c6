"""Measures Spice on the workloads, and prints the tables of docs/spice.md."""
import argparse
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

from tables import heading, row
from workloads import (Statistics, Workload, all_workloads, compile_workload, miss_rate,
                       named_workloads, simulate, spice_options, training_option)

PAPERS_FOUR = ["kernighan_lin", "lightest_clause", "network_simplex", "chess_eval"]
SHORT_LIST = ["180", "5000", "3"]  # list_minimum within one L1
SLOW_MESSAGES = "--set=speculation.message_latency=40"
# The compiler's options, and the simulator's.
VARIANTS: dict[str, tuple[list[str], list[str]]] = {
    "2 threads": (["--threads=2"], []),
    "Paper's scheme": (["--spice-without=all"], []),
    "Paper's, 2 threads": (["--spice-without=all", "--threads=2"], []),
    "Slow messages": ([SLOW_MESSAGES], [SLOW_MESSAGES]),
}
BINS = ["none", "low", "average", "good", "high"]


@dataclass
class Result:
    share: float
    whole: float
    regions: list[float]  # with the defaults, and then in each variant
    miss_rates: list[float]


def training(workload: Workload) -> list[str]:
    return ["--tls=spice", training_option(workload)]


def hot_cycles(workload: Workload, statistics: Statistics) -> int:
    cycles = sum(region["cycles"] for region in statistics["regions"]
                 if f"{region['file']}:{region['line']}" == workload.loop)
    if not cycles:
        sys.exit(f"{workload.name}: {workload.loop} was not chosen")
    return int(cycles)


def measure(workload: Workload, folder: Path) -> Result:
    outputs = set()

    def run(compiler: list[str], simulator: list[str]) -> Statistics:
        program = compile_workload(workload, folder / "program", *compiler)
        done, statistics = simulate(program, workload.inputs["measure"], "--quiet", *simulator)
        outputs.add(done.output)
        return statistics

    plain = run([], [])
    marked = run([*training(workload), "--markers-only"], [])
    trained = run(training(workload), [])
    # A variant keeps the region, even where it would no longer be chosen.
    variants = [run([*spice_options(workload), *compiler], simulator)
                for compiler, simulator in VARIANTS.values()]
    if len(outputs) > 1:
        sys.exit(f"{workload.name}: the builds' outputs differ")
    sequential = hot_cycles(workload, marked)
    return Result(share=sequential / marked["cycles"],
                  whole=plain["cycles"] / trained["cycles"],
                  regions=[sequential / hot_cycles(workload, each)
                           for each in [trained, *variants]],
                  miss_rates=[miss_rate(plain), miss_rate(trained)])


def print_row(*cells: object) -> None:
    print(row(*cells), flush=True)


def print_heading(*cells: str) -> None:
    print(heading(*cells))


def print_speed_ups(workloads: list[Workload], folder: Path) -> None:
    print_heading("Program and arguments", "Region's share", "Whole program", "L1D misses",
                  "Region", *VARIANTS)
    four = []
    for workload in workloads:
        result = measure(workload, folder)
        print_row(f"`{shlex.join([workload.name, *workload.inputs['measure']])}`",
                  f"{result.share:.0%}", f"{result.whole:.2f}",
                  " → ".join(f"{rate:.1%}" for rate in result.miss_rates),
                  *(f"{each:.2f}" for each in result.regions))
        if workload.name in PAPERS_FOUR:
            four.append([result.whole, *result.regions])
            if len(four) == len(PAPERS_FOUR):
                whole, *regions = (f"{geometric_mean(column):.2f}" for column in zip(*four))
                print_row("Geometric mean of these four", "", whole, "", *regions)


def print_bins(workloads: list[Workload], folder: Path) -> None:
    print_heading("Program", "Counted", *map(str.capitalize, BINS))
    report = folder / "report"
    for workload in workloads:
        compile_workload(workload, folder / "program", *training(workload), f"--report={report}")
        text = report.read_text()
        found = re.findall(r"; predictability (\w+),", text)
        print_row(f"`{workload.name}`", text.count("; counted,"), *map(found.count, BINS))


def main() -> None:
    workloads = {name: each for name, each in all_workloads().items() if each.scheme == "spice"}
    parser = argparse.ArgumentParser(prog="scripts/spice-results", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    chosen = named_workloads(parser, workloads, parser.parse_args().names)

    measured = []
    for workload in (each for each in chosen if each.loop):
        measured.append(workload)
        if workload.name == "list_minimum":
            measured.append(replace(workload, inputs={**workload.inputs, "measure": SHORT_LIST}))
    with tempfile.TemporaryDirectory() as folder:
        print_speed_ups(measured, Path(folder))
        print()
        print_bins(chosen, Path(folder))


if __name__ == "__main__":
    main()
