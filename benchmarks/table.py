"""The rows of the Markdown table that the benchmarks print."""

from typing import NamedTuple

HEADER = "| Work | hunch | hunch-ai | Result | Target | Met |\n|---|---|---|---|---|---|"


class Row(NamedTuple):
    work: str
    ours: object
    theirs: object = ""
    result: str = ""
    target: str = ""
    # None where there is no target.
    met: bool | None = None

    def markdown(self):
        cells = [*self[:-1], {True: "yes", False: "**no**", None: ""}[self.met]]
        return f"| {' | '.join(map(str, cells))} |"


class Grid(NamedTuple):
    """A table of its own: {column: {line: cell}}."""

    corner: str
    columns: dict

    def markdown(self):
        names = next(iter(self.columns.values()))
        lines = [[name, *(column[name] for column in self.columns.values())] for name in names]
        table = [[self.corner, *self.columns], ["---"] * (len(self.columns) + 1), *lines]
        return "\n" + "".join(f"| {' | '.join(line)} |\n" for line in table)


def compared(work, ours, theirs, *, faster, smaller=None):
    """A row for two measurements, whose target is to be so many times faster and, if given, smaller."""
    speed, memory = theirs.wall / ours.wall, theirs.megabytes / ours.megabytes
    result = f"{speed:.1f}x as fast, {theirs.cpu / ours.cpu:.1f}x less CPU, {1 / memory:.0%} of the memory"
    target = f"{faster:g}x as fast" + (f", {1 / smaller:.0%} of the memory" if smaller else "")
    return Row(work, ours, theirs, result, target, speed >= faster and memory >= (smaller or 0))
