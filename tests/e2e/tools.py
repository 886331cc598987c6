"""Builds guest programs, and runs them under spmtsim and under qemu."""
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GUEST = ROOT / "tests" / "guest"
BUILD = Path(os.environ.get("SPMT_BUILD", ROOT / "build")).resolve()
SPMTSIM = BUILD / "sim" / "spmtsim"
SPMTCC = BUILD / "compiler-support" / "spmtcc"
CLANG = ["clang-19", "--target=riscv64-linux-gnu", "-march=rv64gc", "-static", "-fuse-ld=lld"]
TIME_LIMIT = int(os.environ.get("SPMT_TIME_LIMIT", 300))  # seconds; only a hang reaches it


@dataclass
class Run:
    status: int
    stdout: bytes
    stderr: str
    stats: dict = None


def run(*command, stdin=b"", **options):
    done = subprocess.run([str(word) for word in command], input=stdin, capture_output=True,
                          timeout=TIME_LIMIT, **options)
    return Run(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def build(compiler, output, *arguments):
    done = run(*compiler, *arguments, "-o", output)
    assert done.status == 0, done.stderr
    return output


def clang(output, *arguments):
    return build([*CLANG, "-O2"], output, *arguments)


def spmtcc(output, *arguments):
    return build([SPMTCC], output, *arguments)


def assemble(output, text):
    """Builds a program without libc from assembly that defines _start."""
    source = Path(f"{output}.S")
    source.write_text(text)
    return build([*CLANG, "-nostdlib", "-mno-relax", f"-I{GUEST}"], output, source)


def qemu(program, *arguments, **options):
    return run("env", "-i", "/usr/bin/qemu-riscv64", program, *arguments, **options)


def simulate(program, *arguments, flags=(), settings=None, **options):
    """Runs spmtsim with `flags`, and a --set for each of `settings`; reads its statistics."""
    stats = Path(f"{program}.stats.json")
    stats.unlink(missing_ok=True)
    overrides = [f"--set={key}={value}" for key, value in (settings or {}).items()]
    done = run(SPMTSIM, "--stats", stats, *flags, *overrides, program, *arguments, **options)
    if stats.exists():
        done.stats = json.loads(stats.read_text())
    return done


def outside_host(stats):
    return {key: value for key, value in stats.items() if key != "host"}
