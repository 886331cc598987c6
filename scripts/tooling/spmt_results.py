"""Repeats the SpMT paper's experiments on the workloads, and prints their tables."""
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from statistics import fmean, geometric_mean

from cache import Cache
from results import make_tables
from tables import heading, row
from workloads import Statistics, Workload, miss_rate, training_option

OUT_OF_ORDER, IN_ORDER = "spmt-ooo", "itanium2-cmp"
PRESETS = (OUT_OF_ORDER, IN_ORDER)
KINDS = ("speculative", "independent", "loop")
DEPTHS = (0, 2, 4)


@dataclass(frozen=True)
class Published:
    """What the paper's text and its Table 2 say of the program that a workload stands for."""
    program: str
    size: float
    mix: tuple[float, float, float]  # percentages, in the order of KINDS
    speed_up: float | None = None  # on six processing elements


PAPER = {
    "tree_sum": Published("treeadd", 106.48, (99.99, 0.01, 0.00)),
    "quadtree_perimeter": Published("perimeter", 105.88, (87.72, 12.28, 0.00)),
    "spanning_tree": Published("mst", 574.07, (0.00, 0.00, 100.00), 4.68),
    "hospitals": Published("health", 8.89, (0.50, 0.00, 99.50), 1.62),
    "power_pricing": Published("power", 42.62, (6.47, 71.69, 21.84)),
    "salesman": Published("tsp", 102.84, (11.08, 0.13, 88.78)),
    "finite_elements": Published("equake", 27.99, (0.50, 0.80, 98.70)),
    "reversi": Published("crafty", 81.55, (56.27, 11.05, 32.68)),
    "placer": Published("twolf", 33.46, (4.17, 3.21, 92.61)),
}
PAPERS_MEAN, PAPERS_LOOPS_ONLY = "2.89", "about 2"


@dataclass(frozen=True)
class Subject:
    workload: Workload
    cache: Cache

    def roi(self) -> list[str]:
        return [f"--roi={self.workload.roi}"] if self.workload.roi else []

    def run(self, compiler: list[str], simulator: list[str], whole: bool) -> tuple[str, Statistics]:
        roi = [] if whole else self.roi()
        program = self.cache.build(self.workload, *compiler)
        return self.cache.run(program, self.workload.inputs["measure"], *simulator, *roi)

    def baseline(self, preset: str, whole: bool = False) -> tuple[str, Statistics]:
        return self.run(["--tls=none"], [f"--config={preset}", "--set=cores=1"], whole)

    def threaded(self, preset: str, *compiler: str, setting: str = "",
                 whole: bool = False) -> Statistics:
        """A setting changes the machine that runs the program, not the one it was built for."""
        machine = f"--config={preset}"
        output, statistics = self.run(
            ["--tls=spmt", machine, training_option(self.workload), *self.roi(), *compiler],
            [machine, *([f"--set={setting}"] if setting else [])], whole)
        if output != self.baseline(preset, whole)[0]:
            sys.exit(f"{self.workload.name}: the output differs from the baseline's, with "
                     f"{' '.join([machine, *compiler, setting])}")
        return statistics

    def speed_up(self, preset: str, *compiler: str, setting: str = "",
                 whole: bool = False) -> float:
        threaded = self.threaded(preset, *compiler, setting=setting, whole=whole)
        return float(self.baseline(preset, whole)[1]["cycles"] / threaded["cycles"])

    def published(self, describe: Callable[[Published], str]) -> str:
        return describe(PAPER[self.workload.name]) if self.workload.name in PAPER else ""


Cells = list[float | str]  # a number is a speed-up, and counts in the means


def speed_ups(subject: Subject) -> Cells:
    paper = subject.published(lambda each: f"{each.program} {each.speed_up or ''}".strip())
    return [paper, *(subject.speed_up(preset, whole=whole)
                     for preset in PRESETS for whole in (False, True))]


def elements(subject: Subject) -> Cells:
    return [*(subject.speed_up(OUT_OF_ORDER, setting=f"cores={cores}") for cores in range(1, 6)),
            subject.speed_up(OUT_OF_ORDER)]


def kinds(subject: Subject) -> Cells:
    return [subject.speed_up(OUT_OF_ORDER, "--spmt-threads=loop"),
            subject.speed_up(OUT_OF_ORDER, "--spmt-threads=loop,independent"),
            subject.speed_up(OUT_OF_ORDER)]


def models(subject: Subject) -> Cells:
    return [subject.speed_up(OUT_OF_ORDER), subject.speed_up(OUT_OF_ORDER, "--spmt-model=count")]


def depths(subject: Subject) -> Cells:
    return [*(subject.speed_up(OUT_OF_ORDER, setting=f"spmt.spawn_depth={depth}")
              for depth in DEPTHS), subject.speed_up(OUT_OF_ORDER)]


def threads(subject: Subject) -> Cells:
    spawns = subject.threaded(OUT_OF_ORDER)["spawns"]
    committed = sum(spawn["committed"] for spawn in spawns)
    papers = [subject.published(lambda each: f"{each.size:.0f}"),
              subject.published(lambda each: " / ".join(f"{share:.0f}" for share in each.mix))]
    if not committed:
        return ["no threads", papers[0], "", papers[1]]
    mix = [sum(spawn["committed"] for spawn in spawns if spawn["kind"] == kind) for kind in KINDS]
    return [f"{sum(spawn['instructions'] for spawn in spawns) / committed:.0f}", papers[0],
            " / ".join(f"{100 * count / committed:.0f}" for count in mix), papers[1]]


PACE = ("On one core", "Baseline IPC", "L1D misses")


def pace(subject: Subject, preset: str) -> Cells:
    _, baseline = subject.baseline(preset)
    return [subject.speed_up(preset, setting="cores=1"),
            f"{baseline['instructions'] / baseline['cycles']:.2f}",
            f"{miss_rate(baseline):.1%} → {miss_rate(subject.threaded(preset)):.1%}"]


def baselines(subject: Subject) -> Cells:
    cells: Cells = []
    for preset in PRESETS:
        region, whole = (subject.baseline(preset, whole)[1]["cycles"] for whole in (False, True))
        cells += [f"{region / whole:.0%}", *pace(subject, preset)]
    return cells


def untuned(subject: Subject) -> Cells:
    return [cell for preset in PRESETS
            for cell in [subject.speed_up(preset), *pace(subject, preset)]]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    measure: Callable[[Subject], Cells]
    papers_means: dict[int, str] = field(default_factory=dict)  # by column
    has_regions: bool = True  # which workloads it is for


def by_preset(*columns: str) -> list[str]:
    return [f"`{preset}`: {column}" if index == 0 else column
            for preset in PRESETS for index, column in enumerate(columns)]


TABLES = {
    "speed-ups": Table(["In the paper", *by_preset("region", "Whole program")], speed_ups,
                       {1: PAPERS_MEAN}),
    "elements": Table(["1 PE", *map(str, range(2, 7))], elements, {5: PAPERS_MEAN}),
    "kinds": Table(["Loop threads", "And control-independent", "And control-speculative"], kinds,
                   {0: PAPERS_LOOPS_ONLY, 2: PAPERS_MEAN}),
    "models": Table(["Distance", "Count"], models, {0: PAPERS_MEAN}),
    "depths": Table(["Depth 0", *map(str, DEPTHS[1:]), "Unlimited"], depths, {3: PAPERS_MEAN}),
    "threads": Table(["Instructions", "Paper's", "Speculative / independent / loop, %", "Paper's"],
                     threads),
    "baselines": Table(by_preset("region's share", *PACE), baselines),
    "untuned": Table(by_preset("speed-up", *PACE), untuned, has_regions=False),
}


def lay_out(table: Table, rows: dict[str, Cells]) -> str:
    def texts(cells: Cells) -> list[str]:
        return [cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells]

    lines = [heading("Workload", *table.columns)]
    lines += [row(f"`{name}`", *texts(cells)) for name, cells in rows.items()]
    columns = [[cell for cell in column if not isinstance(cell, str)]
               for column in zip(*rows.values())]
    if len(rows) > 1 and any(columns):
        lines.append(row("Mean", *texts([fmean(each) if each else "" for each in columns])))
        lines.append(row("Geometric mean",
                         *texts([geometric_mean(each) if each else "" for each in columns])))
    if len(rows) > 1 and table.papers_means:
        lines.append(row("The paper's mean", *(table.papers_means.get(index, "")
                                               for index in range(len(table.columns)))))
    return "\n".join(lines)


def tabulate(name: str, workloads: list[Workload], cache: Cache, pool: Executor) -> str | None:
    table = TABLES[name]
    chosen = [each for each in workloads if bool(each.roi) == table.has_regions]
    rows = pool.map(lambda each: (each.name, table.measure(Subject(each, cache))), chosen)
    return lay_out(table, dict(rows)) if chosen else None


if __name__ == "__main__":
    make_tables("spmt", __doc__, "spmt.md", list(TABLES), tabulate)
