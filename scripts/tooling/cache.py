"""Builds and runs workloads, and keeps each result under a digest of all that it depends on."""
import hashlib
import json
from pathlib import Path

from workloads import Statistics, Workload, compile_workload, simulate, tool

FORMAT = 1


def digest(*parts: bytes | str) -> str:
    whole = hashlib.sha256(str(FORMAT).encode())
    for part in parts:
        whole.update(hashlib.sha256(part if isinstance(part, bytes) else part.encode()).digest())
    return whole.hexdigest()[:32]


class Cache:
    """A result gets its name only once it is complete, so an interruption leaves no bad one."""

    def __init__(self) -> None:
        self.folder = tool("results")
        self.folder.mkdir(exist_ok=True)
        self.compiler = digest(tool("compiler-support/spmtcc").read_bytes())
        self.simulator = digest(tool("sim/spmtsim").read_bytes())

    def build(self, workload: Workload, *options: str) -> Path:
        headers = {header for source in workload.sources for header in source.parent.glob("*.h")}
        texts = [path.read_bytes() for path in [*workload.sources, *sorted(headers)]]
        key = digest(self.compiler, self.simulator, *texts, *workload.flags, *options)
        program = self.folder / f"{workload.name}-{key}"
        if not program.exists():
            compile_workload(workload, program.with_suffix(".new"), *options).rename(program)
        return program

    def run(self, program: Path, arguments: list[str], *options: str) -> tuple[str, Statistics]:
        """A digest of the program's output, and the statistics."""
        key = digest(self.simulator, program.read_bytes(), *options, "--", *arguments)
        kept = self.folder / f"{key}.json"
        if not kept.exists():
            done, statistics = simulate(program, arguments, "--quiet", *options)
            new = kept.with_suffix(".new")
            new.write_text(json.dumps([digest(done.output), statistics]))
            new.rename(kept)
        output, statistics = json.loads(kept.read_text())
        return output, statistics
