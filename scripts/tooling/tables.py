"""Writes Markdown tables, and puts them between the markers of a page."""
import re


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*cells: str) -> str:
    return row(*cells) + "\n|" + "---|" * len(cells)


def opening(name: str) -> str:
    return f"<!-- results: {name} -->"


def replace_table(page: str, name: str, table: str) -> str | None:
    """None if the page has no markers for the table."""
    between = re.compile(f"({re.escape(opening(name))}\n)(?:(?!<!--).*\n)*(<!-- end -->)")
    replaced, count = between.subn(lambda found: f"{found[1]}\n{table}\n\n{found[2]}", page)
    return replaced if count else None
