"""Measures host time over qemu-riscv64's for the same program, and the baseline's IPC."""
import argparse
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from workloads import (SIZES, Statistics, Workload, all_workloads, compile_workload,
                       named_workloads, run, simulate, spice_options, training_option)

SEQUENTIAL: dict[str, list[str]] = {"Functional": ["--functional"], "Timed": ["--set", "cores=1"]}
# For each scheme, the headings of its columns and their presets.
THREADED: dict[str, dict[str, str]] = {
    "spice": {"Speculating": "itanium2-cmp"},
    "spmt": {"Speculating": "itanium2-cmp", "Out of order": "spmt-ooo"},
    "coproc": {"Coprocessor": "soc-coproc"},
}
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
        return float(self.statistics["Functional"]["instructions"]) / seconds / 1e6


def scheme_options(workload: Workload, preset: str) -> list[str]:
    if workload.loop:
        return spice_options(workload)
    return [f"--tls={workload.scheme}", f"--config={preset}", training_option(workload),
            *([f"--roi={workload.roi}"] if workload.roi else [])]


def measure(workload: Workload, size: str, repeats: int, folder: Path) -> Measurement:
    arguments = workload.inputs[size]
    plain = compile_workload(workload, folder / "plain")
    programs = {mode: (plain, options) for mode, options in SEQUENTIAL.items()}
    for mode, preset in THREADED[workload.scheme].items():
        if workload.loop or workload.scheme != "spice":
            program = compile_workload(workload, folder / preset, *scheme_options(workload, preset))
            programs[mode] = program, ["--config", preset]
    result = Measurement(math.inf, dict.fromkeys(programs, math.inf), {})
    for _ in range(repeats):
        reference = run("qemu-riscv64", plain, *arguments)
        result.qemu_seconds = min(result.qemu_seconds, reference.seconds)
        for mode, (program, options) in programs.items():
            done, result.statistics[mode] = simulate(program, arguments, "--quiet", *options)
            if done.output != reference.output:
                sys.exit(f"{workload.name}, {mode}: the output differs from qemu's")
            result.seconds[mode] = min(result.seconds[mode], done.seconds)
    return result


def print_row(cells: list[str]) -> None:
    print(f"| {cells[0]:<16} |", *(f"{cell:>13} |" for cell in cells[1:]), flush=True)


def describe(name: str, result: Measurement, modes: list[str]) -> list[str]:
    timed = result.statistics["Timed"]
    filled = timed["issued"]["operations"] / (SLOTS_PER_BUNDLE * timed["issued"]["bundles"])
    peak = max(each["host"]["peak_memory_bytes"] for each in result.statistics.values())
    speeds = [f"{result.ratio(mode):.1f} ({result.mips(result.seconds[mode]):.0f})"
              if mode in result.seconds else "" for mode in modes]
    return [name, f"{result.mips(result.qemu_seconds):.0f}", *speeds, f"{peak / 2**20:.0f}",
            f"{timed['instructions'] / timed['cycles']:.2f}", f"{1 - filled:.0%}"]


def print_table(workloads: list[Workload], size: str, repeats: int) -> None:
    modes = [*SEQUENTIAL, *THREADED[workloads[0].scheme]]
    heading = ["Workload", "qemu MIPS", *modes, "Peak MB", "IPC", "Nops"]
    print_row(heading)
    print_row(["---"] * len(heading))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            results.append(measure(workload, size, repeats, Path(folder)))
            print_row(describe(workload.name, results[-1], modes))
    ratios = ([each.ratio(mode) for each in results if mode in each.seconds] for mode in modes)
    means = [f"{geometric_mean(column):.1f}" if column else "" for column in ratios]
    print_row(["Geometric mean", "", *means, "", "", ""])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument("--scheme", choices=THREADED, help="only the workloads of this scheme")
    parser.add_argument("--input", choices=SIZES, default="bench")
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=1, metavar="N",
                        help="keep the fastest of N runs")
    chosen = parser.parse_args()
    workloads = named_workloads(parser, all_workloads(), chosen.names)

    print("Host time over qemu-riscv64's, and in brackets MIPS")
    for scheme in [chosen.scheme] if chosen.scheme else THREADED:
        if group := [workload for workload in workloads if workload.scheme == scheme]:
            print(f"\n{scheme}\n")
            print_table(group, chosen.input, chosen.repeats)


if __name__ == "__main__":
    main()
