"""Compiles a list search plainly and with Spice, simulates both, and prints the speed-up."""
import argparse
import sys
import tempfile
from pathlib import Path

from workloads import Statistics, all_workloads, compile_workload, simulate, spice_options


def region_cycles(statistics: Statistics) -> int:
    return sum(region["cycles"] for region in statistics["regions"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("nodes", nargs="?", default="1000", help="length of the list")
    parser.add_argument("searches", nargs="?", default="5000")
    chosen = parser.parse_args()
    arguments = [chosen.nodes, chosen.searches, "1"]
    workload = all_workloads()["list_minimum"]
    spice = spice_options(workload)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("\nSequential: spmtcc list_minimum.c", flush=True)
        plain_run, plain = simulate(compile_workload(workload, folder / "plain"), arguments)
        print(f"\nSpeculative: spmtcc {' '.join(spice)} list_minimum.c", flush=True)
        spice_run, fast = simulate(compile_workload(workload, folder / "spice", *spice), arguments)
        marked_program = compile_workload(workload, folder / "marked", *spice, "--markers-only")
        _, marked = simulate(marked_program, arguments, "--quiet")

    if plain_run.output != spice_run.output:
        sys.exit(f"The outputs differ:\n{plain_run.output!r}\n{spice_run.output!r}")
    print(f"\nThe outputs match:\n{plain_run.output.decode()}")
    print(f"The search is {region_cycles(marked) / marked['cycles']:.1%} of the sequential run, "
          f"and runs {region_cycles(marked) / region_cycles(fast):.2f} times as fast.")
    print(f"Whole-program speed-up on {fast['config']['cores']} cores: "
          f"{plain['cycles'] / fast['cycles']:.2f}x ({plain['cycles']} / {fast['cycles']} cycles)")


if __name__ == "__main__":
    main()
