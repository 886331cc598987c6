"""Compiles a list search plainly and with Spice, simulates both, and prints the speed-up."""
import argparse
import sys
import tempfile
from pathlib import Path

from workloads import all_workloads, compile_workload, simulate, spice_options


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
        marked = compile_workload(workload, folder / "marked", *spice, "--markers-only")
        fast_run, fast = simulate(compile_workload(workload, folder / "spice", *spice), arguments,
                                  "--baseline", str(marked))

    if plain_run.output != fast_run.output:
        sys.exit(f"The outputs differ:\n{plain_run.output!r}\n{fast_run.output!r}")
    print(f"\nThe outputs match:\n{plain_run.output.decode()}")
    print(f"Whole-program speed-up on {fast['config']['cores']} cores: "
          f"{plain['cycles'] / fast['cycles']:.2f}x ({plain['cycles']} / {fast['cycles']} cycles)")


if __name__ == "__main__":
    main()
