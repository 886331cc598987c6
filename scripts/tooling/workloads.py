"""Compiles and simulates the programs of workloads/workloads.json with the tools in SPMT_BUILD."""
import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[2] / "workloads"
SIZES = ("test", "train", "bench")

Statistics = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    name: str
    sources: list[Path]
    flags: list[str]
    inputs: dict[str, list[str]]  # the arguments of each size of run
    loop: str | None
    scheme: str
    roi: str | None  # the function to time
    library: str | None  # whose code does the work, if it is not ours


@dataclass(frozen=True)
class Run:
    output: bytes
    seconds: float


def all_workloads() -> dict[str, Workload]:
    rows = json.loads((FOLDER / "workloads.json").read_text())["workloads"]
    return {row["name"]: Workload(name=row["name"],
                                  sources=[FOLDER / name for name in row["sources"]],
                                  flags=row["flags"],
                                  inputs={size: shlex.split(row[size])
                                          for size in (*SIZES, "measure") if size in row},
                                  loop=row.get("loop"),
                                  scheme=row.get("scheme", "spice"),
                                  roi=row.get("roi"),
                                  library=row.get("library"))
            for row in rows}


def named_workloads(parser: argparse.ArgumentParser, workloads: dict[str, Workload],
                    names: list[str]) -> list[Workload]:
    """All of them, if none is named."""
    for name in set(names) - set(workloads):
        parser.error(f"no workload is named {name}; there are {', '.join(workloads)}")
    return [workloads[name] for name in dict.fromkeys(names or workloads)]


def tool(path: str) -> Path:
    return Path(os.environ["SPMT_BUILD"]) / path


def run(*command: str | Path) -> Run:
    start = time.perf_counter()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} ended with status {done.returncode}")
    return Run(done.stdout, time.perf_counter() - start)


def spice_options(workload: Workload) -> list[str]:
    return ["--tls=spice", f"--loop={workload.loop}"]


def training_option(workload: Workload) -> str:
    return f"--train={shlex.join(workload.inputs['train'])}"


def compile_workload(workload: Workload, program: Path, *options: str) -> Path:
    compiler = tool("compiler-support/spmtcc")
    run(compiler, *options, *workload.sources, *workload.flags, "-o", program)
    return program


def simulate(program: Path, arguments: list[str], *options: str) -> tuple[Run, Statistics]:
    statistics = program.with_suffix(".json")
    done = run(tool("sim/spmtsim"), "--stats", statistics, *options, program, *arguments)
    return done, json.loads(statistics.read_text())


def miss_rate(statistics: Statistics) -> float:
    caches = [core["l1d"] for core in statistics["cores"]]
    return float(sum(each["load_misses"] for each in caches)
                 / sum(each["loads"] for each in caches))
