"""Cached runs of unusual shapes beside hunch-ai, and of each file format and a half-warm cache beside our usual."""

from benchmarks.shapes import SHAPES
from benchmarks.table import Row, compared
from benchmarks.workspace import SPEC_FILE, tickets
from hunch.rows.export import write_rows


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

    rows = bench.scaled(100_000)
    place = bench.filled(bench.ours, rows)
    for suffix in ("csv", "jsonl", "parquet", "xlsx"):
        file = place.folder / f"other.{suffix}"
        write_rows(file, ["id", "text", "gold"], [[list(row.values()) for row in tickets(rows)]], [])
        measured = bench.measure(bench.ours, place, "compile", SPEC_FILE, "--source", file.name)
        yield Row(f"`compile`, {rows:,} cached rows from {suffix}", measured)

    rows = bench.scaled(10_000)
    place = bench.workspace("half", rows)
    bench.ask_once(bench.ours, place, "run", SPEC_FILE)
    place.write_rows(2 * rows)
    yield Row(
        f"`run`, {2 * rows:,} rows, half cached",
        bench.measure(bench.ours, place, "run", SPEC_FILE, asks=rows),
    )
