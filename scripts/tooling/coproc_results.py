"""Measures coprocessor threads on the workloads, and prints their tables."""
import sys
from concurrent.futures import Executor
from dataclasses import dataclass
from statistics import fmean, geometric_mean

from cache import Cache
from results import make_tables
from tables import heading, row
from workloads import Statistics, Workload, training_option

MACHINE = "--config=soc-coproc"
PAPERS_COVERAGE = 0.597
PAPERS_GIGAHERTZ = 3


@dataclass(frozen=True)
class PublishedThread:
    """A row of the paper's Tables 1 to 3."""
    activations: int
    time_percent: float
    code_percent: float
    volume: int  # bytes, which it charges once each way
    communication_over_execution: float
    nanoseconds_apart: int


PROGRAM_TABLES = {"programs": False, "libraries": True}  # whether it is for others' code
THREAD_TABLES = {
    "jpeg-threads": ("jpeg_codec", [PublishedThread(600, 40.97, 12, 504, 0.02, 42),
                                    PublishedThread(4800, 5.66, 0.5, 128, 0.30, 43),
                                    PublishedThread(600, 7.66, 0.5, 383, 0.09, 1300),
                                    PublishedThread(600, 5.77, 1, 280, 0.14, 1300),
                                    PublishedThread(3180, 9.46, 2, 17, 0.12, 438),
                                    PublishedThread(19228, 15.19, 1.5, 17, 1.02, 86)]),
    "des-threads": ("des_cipher", [PublishedThread(5577, 32.68, 8, 159, 0.16, 2151),
                                   PublishedThread(5577, 38.14, 9, 176, 0.19, 2355)]),
    "adpcm-threads": ("adpcm_codec", [PublishedThread(256, 15.39, 2.5, 49, 0.35, 3797),
                                      PublishedThread(256, 10.17, 1.5, 33, 0.32, 3323)]),
}


@dataclass(frozen=True)
class Result:
    name: str
    threads: list[Statistics]
    coverage: float
    activations: int
    aborts: int
    region_speed_up: float | None
    speed_up: float


def measure(workload: Workload, cache: Cache) -> Result:
    """Regions are compared with a build that has only markers, and programs with a plain one."""
    arguments = workload.inputs["measure"]
    options = ["--tls=coproc", MACHINE, training_option(workload)]
    marked = cache.build(workload, *options, "--markers-only")
    expected, plain = cache.run(cache.build(workload, "--tls=none"), arguments, MACHINE)
    output, threaded = cache.run(cache.build(workload, *options), arguments, MACHINE,
                                 f"--baseline={marked}")
    if output != expected or threaded["baseline"]["differences"]:
        sys.exit(f"{workload.name}: the output differs from the baseline's")
    coproc = threaded["coproc"]
    before = sum(thread["baseline_cycles"] for thread in coproc["threads"])
    after = threaded["cycles"] * sum(thread["time_coverage"] for thread in coproc["threads"])
    return Result(workload.name, coproc["threads"], coproc["baseline_coverage"],
                  coproc["activations"], coproc["aborts"], before / after if after else None,
                  plain["cycles"] / threaded["cycles"])


def shown(value: float | None, form: str = ".2f") -> str:
    return "" if value is None else format(value, form)


def per(count: float, activations: int) -> float | None:
    return count / activations if activations else None


def program_table(results: list[Result], has_papers_mean: bool) -> str:
    lines = [heading("Workload", "Threads", "Coverage", "Activations", "Aborts", "Region speed-up",
                     "Whole program")]
    lines += [row(f"`{each.name}`", len(each.threads), f"{each.coverage:.1%}",
                  f"{each.activations:,}", shown(per(each.aborts, each.activations), ".1%"),
                  shown(each.region_speed_up), shown(each.speed_up)) for each in results]
    if len(results) > 1:
        rates = [each.aborts / each.activations for each in results if each.activations]
        regions = [each.region_speed_up for each in results if each.region_speed_up]
        lines.append(row("Mean, geometric for speed-ups", "",
                         f"{fmean(each.coverage for each in results):.1%}", "",
                         f"{fmean(rates):.1%}" if rates else "",
                         shown(geometric_mean(regions)) if regions else "",
                         shown(geometric_mean(each.speed_up for each in results))))
        if has_papers_mean:
            lines.append(row("The paper's mean", "", f"{PAPERS_COVERAGE:.1%}", *[""] * 4))
    return "\n".join(lines)


def thread_row(thread: Statistics) -> str:
    activations = thread["activations"]
    return row(f"`{thread['file']}:{thread['first_line']}-{thread['last_line']}`",
               f"{activations:,}", shown(thread["baseline_coverage"], ".1%"),
               shown(thread["code_coverage"], ".1%"),
               shown(per(thread["bytes_in"], activations), ",.0f"),
               shown(per(thread["bytes_out"], activations), ",.0f"),
               shown(thread["communication_over_execution"]),
               shown(thread["mean_distance"], ",.0f"), f"{thread['local_memory']:,}",
               shown(thread["break_even"]), shown(thread["speedup"]))


def published_row(number: int, thread: PublishedThread) -> str:
    return row(f"The paper's thread {number}", f"{thread.activations:,}",
               f"{thread.time_percent:.1f}%", f"{thread.code_percent:.1f}%", thread.volume,
               thread.volume, shown(thread.communication_over_execution),
               f"{thread.nanoseconds_apart * PAPERS_GIGAHERTZ:,}", "", "", "")


def thread_table(result: Result, published: list[PublishedThread]) -> str:
    return "\n".join([heading("Thread", "Activations", "Time", "Code", "Bytes in, each",
                              "Bytes out, each", "Communication / execution", "Cycles apart",
                              "Local bytes", "Break-even", "Speed-up"),
                      *map(thread_row, result.threads),
                      *(published_row(*each) for each in enumerate(published))])


def tabulate(name: str, workloads: list[Workload], cache: Cache, pool: Executor) -> str | None:
    if name in THREAD_TABLES:
        program, published = THREAD_TABLES[name]
        chosen = [each for each in workloads if each.name == program]
        return thread_table(measure(chosen[0], cache), published) if chosen else None
    chosen = [each for each in workloads if bool(each.library) == PROGRAM_TABLES[name]]
    results = list(pool.map(lambda each: measure(each, cache), chosen))
    return program_table(results, has_papers_mean=not PROGRAM_TABLES[name]) if results else None


if __name__ == "__main__":
    make_tables("coproc", __doc__, "coprocessor.md", [*PROGRAM_TABLES, *THREAD_TABLES], tabulate)
