"""Compiles and simulates the programs of workloads/workloads.json with the tools in SPMT_BUILD."""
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
                                  loop=row.get("loop"))
            for row in rows}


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


def compile_workload(workload: Workload, program: Path, *options: str) -> Path:
    compiler = tool("compiler-support/spmtcc")
    run(compiler, *options, *workload.sources, *workload.flags, "-o", program)
    return program


def simulate(program: Path, arguments: list[str], *options: str) -> tuple[Run, Statistics]:
    statistics = program.with_suffix(".json")
    done = run(tool("sim/spmtsim"), "--stats", statistics, *options, program, *arguments)
    return done, json.loads(statistics.read_text())
