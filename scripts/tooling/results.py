"""The command line of a script that measures workloads and fills the tables of a page."""
import argparse
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor

from cache import Cache
from tables import opening, replace_table
from workloads import FOLDER, Workload, all_workloads, named_workloads

# Gives the named table, or None if it is for none of the workloads. They share no build or run, so
# each can have a core of the executor.
Tabulate = Callable[[str, list[Workload], Cache, Executor], str | None]


def write_page(page_name: str, name: str, text: str) -> None:
    path = FOLDER.parent / "docs" / page_name
    page = replace_table(path.read_text(), name, text) if path.exists() else None
    if page is None:
        print(f"{path} has no {opening(name)}, so it is left as it was", file=sys.stderr)
    else:
        path.write_text(page)


def make_tables(scheme: str, description: str, page_name: str, names: Iterable[str],
                tabulate: Tabulate) -> None:
    known = {name: each for name, each in all_workloads().items() if each.scheme == scheme}
    parser = argparse.ArgumentParser(
        prog=f"scripts/{scheme}-results",
        description=f"""{description} When no workload is named, it also writes them between the
        markers of docs/{page_name}. Builds and runs are kept in the build folder's results/, and
        are repeated only when something that they depend on has changed.""")
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument("--table", action="append", choices=names,
                        help="may be repeated; default: all")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N",
                        help="default: one for each core")
    chosen = parser.parse_args()
    if chosen.jobs < 1:
        parser.error("--jobs must be at least 1")
    workloads = named_workloads(parser, known, chosen.names)
    cache = Cache()
    with ThreadPoolExecutor(chosen.jobs) as pool:
        for name in chosen.table or names:
            if text := tabulate(name, workloads, cache, pool):
                print(f"{name}\n\n{text}\n", flush=True)
                if not chosen.names:
                    write_page(page_name, name, text)
