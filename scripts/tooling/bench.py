"""Measures host time over qemu-riscv64's for the same program, and the baseline's IPC."""
import argparse
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from workloads import (SIZES, Statistics, Workload, all_workloads, compile_workload, run,
                       simulate, spice_options)

MODES: dict[str, list[str]] = {
    "functional": ["--functional"], "timed": ["--set", "cores=1"], "speculating": []}
SLOTS_PER_BUNDLE = 3


@dataclass
class Measurement:
    qemu_seconds: float
    seconds: dict[str, float]
    statistics: dict[str, Statistics]

    def ratio(self, mode: str) -> float:
        return self.seconds[mode] / self.qemu_seconds

    def mips(self, seconds: float) -> float:
        """Always of the sequential program's instructions."""
        return float(self.statistics["functional"]["instructions"]) / seconds / 1e6


def measure(workload: Workload, size: str, repeats: int, folder: Path) -> Measurement:
    arguments = workload.inputs[size]
    plain = compile_workload(workload, folder / "plain")
    programs = {"functional": plain, "timed": plain}
    if workload.loop:
        programs["speculating"] = compile_workload(workload, folder / "spice",
                                                   *spice_options(workload))
    result = Measurement(math.inf, dict.fromkeys(programs, math.inf), {})
    for _ in range(repeats):
        reference = run("qemu-riscv64", plain, *arguments)
        result.qemu_seconds = min(result.qemu_seconds, reference.seconds)
        for mode, program in programs.items():
            done, result.statistics[mode] = simulate(program, arguments, "--quiet", *MODES[mode])
            if done.output != reference.output:
                sys.exit(f"{workload.name}, {mode}: the output differs from qemu's")
            result.seconds[mode] = min(result.seconds[mode], done.seconds)
    return result


def print_row(cells: list[str]) -> None:
    print(f"| {cells[0]:<16} |", *(f"{cell:>13} |" for cell in cells[1:]), flush=True)


def describe(name: str, result: Measurement) -> list[str]:
    timed = result.statistics["timed"]
    filled = timed["issued"]["operations"] / (SLOTS_PER_BUNDLE * timed["issued"]["bundles"])
    peak = max(each["host"]["peak_memory_bytes"] for each in result.statistics.values())
    speeds = [f"{result.ratio(mode):.1f} ({result.mips(result.seconds[mode]):.0f})"
              if mode in result.seconds else "" for mode in MODES]
    return [name, f"{result.mips(result.qemu_seconds):.0f}", *speeds, f"{peak / 2**20:.0f}",
            f"{timed['instructions'] / timed['cycles']:.2f}", f"{1 - filled:.0%}"]


def main() -> None:
    workloads = all_workloads()
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument("--input", choices=SIZES, default="bench")
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=1, metavar="N",
                        help="keep the fastest of N runs")
    chosen = parser.parse_args()
    for name in set(chosen.names) - set(workloads):
        parser.error(f"no workload is named {name}; there are {', '.join(workloads)}")

    print("Host time over qemu-riscv64's, and in brackets MIPS\n")
    heading = ["Workload", "qemu MIPS", *map(str.capitalize, MODES), "Peak MB", "IPC", "Nops"]
    print_row(heading)
    print_row(["---"] * len(heading))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen.names or workloads:
            results.append(measure(workloads[name], chosen.input, chosen.repeats, Path(folder)))
            print_row(describe(name, results[-1]))
    ratios = ([each.ratio(mode) for each in results if mode in each.seconds] for mode in MODES)
    means = [f"{geometric_mean(column):.1f}" if column else "" for column in ratios]
    print_row(["Geometric mean", "", *means, "", "", ""])


if __name__ == "__main__":
    main()
