"""Cached runs of unusual shapes beside hunch-ai, and beside a script that does no more than move the same bytes."""

from benchmarks.shapes import SHAPES
from benchmarks.table import Row, compared

# No hashing, lookup or deciding, and no cell passes from Python to SQLite.
BARE = """
import collections, csv, os, sqlite3
collections.deque(csv.reader(open("rows.csv", newline="", encoding="utf-8")), 0)
store = sqlite3.connect(os.environ["HUNCH_STORE"])
for (name,) in store.execute("SELECT name FROM _hunch_tables").fetchall():
    store.execute(f"CREATE TEMP TABLE draft_{name} AS SELECT * FROM {name}")
    store.execute(f"DELETE FROM {name}")
    store.execute(f"INSERT INTO {name} SELECT * FROM draft_{name}")
store.commit()
store.close()
"""


def run(bench):
    tools = bench.ours, bench.theirs
    times = [bench.measure(tool, bench.shaped(tool, "the usual", 10), "run", ".", repeat=9) for tool in tools]
    yield compared("`run`, 10 cached rows", *times, faster=1)

    for name, shape in SHAPES.items():
        rows = bench.scaled(shape.rows)
        for distinct, texts in ((None, "all different"), (200, "200 texts")):
            times = [
                bench.measure(tool, bench.shaped(tool, name, rows, distinct), "run", ".") for tool in tools
            ]
            yield compared(f"`run`, {name}, {rows:,} cached rows, {texts}", *times, faster=10)
            if not distinct:
                bare = bench.measure(bench.ours, bench.shaped(bench.ours, name, rows), script=BARE)
                yield Row(
                    "Only parsing its source and copying its tables",
                    bare,
                    "",
                    f"{times[1].wall / bare.wall:.1f}x",
                )
