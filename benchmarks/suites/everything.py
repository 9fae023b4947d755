"""Each feature through each interface, on every shape and size and on both stores; then asking, and file formats."""

import asyncio
import csv
import itertools
import shutil
import time

from benchmarks.shapes import SHAPES
from benchmarks.suites.server import fetch, serving
from benchmarks.table import Grid
from benchmarks.workspace import MODEL, SPEC, TEAMS
from tests.postgres import PostgresServer

# Calls of one row each are timed on this many rows.
CALLS = 1_000
ROWS = "import csv, itertools, hunch\nrows = csv.DictReader(open('rows.csv', encoding='utf-8'))\n"
SQL = """
import duckdb, hunch.sql
con = duckdb.connect()
hunch.sql.register(con, 'specs', name='judged')
con.sql("SELECT count(judged(text)) FROM read_csv('rows.csv', all_varchar=true)").fetchall()
"""
NODE = "--node", "triage"
COMMANDS = {
    "`lint`": ("lint", "specs"),
    "`compile`": ("compile", "specs"),
    "`run`": ("run", "specs"),
    "`show`": ("show", "specs", *NODE),
    "`export`": ("export", "specs", "answers.csv", *NODE),
    "`test`": ("test", "specs"),
    "`tune`": ("tune", "specs", *NODE),
    "`diff`": ("diff", "edited", "--against", "specs"),
    "`review --list`": ("review", "specs", "--list", *NODE),
    "`compare`": ("compare", "specs", "--spec", "edited", *NODE),
    "`docs`": ("docs", "specs"),
    "`store status`": ("store", "status", "specs"),
}
SCRIPTS = {
    "`hunch.results`": "import hunch; hunch.results('specs')",
    "`hunch.execute`": "import hunch; hunch.execute('specs')",
    "`hunch.test`": "import hunch; hunch.test('specs')",
    f"`judge`, {CALLS:,} calls": ROWS
    + f"for row in itertools.islice(rows, {CALLS}): hunch.judge('specs', row)",
    "`judge_many`, streamed": ROWS + "for row in hunch.judge_many('specs', rows): pass",
    "`judge_many`, a frame": "import hunch, polars; hunch.judge_many('specs', polars.read_csv('rows.csv'))",
    "DuckDB": SQL,
}


def run(bench):
    cases = {"10 rows": _cached(bench, bench.shaped(bench.ours, "the usual", 10), [SPEC])}
    for rows in (bench.scaled(100_000), bench.scaled(1_000_000)):
        cases[f"{rows:,} rows"] = _cached(bench, _copy(bench, rows), [SPEC])
    with PostgresServer() as server:
        place, env = _copy(bench, bench.scaled(100_000)), {"HUNCH_STORE": server.url}
        bench.measure(bench.ours, place, "store", "import", str(place.store), env=env)
        cases[f"{bench.scaled(100_000):,} on PostgreSQL"] = _cached(bench, place, [SPEC], env)
    yield Grid("Cached", cases)

    shapes = {name: shape for name, shape in SHAPES.items() if name != "the usual"}
    places = {
        name: bench.shaped(bench.ours, name, bench.scaled(shape.rows)) for name, shape in shapes.items()
    }
    yield Grid("Cached", {name: _cached(bench, places[name], shape.specs) for name, shape in shapes.items()})

    asked = {}
    for model, rows in ((MODEL, bench.scaled(5_000)), ("local:small-1", bench.scaled(100))):
        asked |= _asking(bench, model, max(rows, 2))
    yield Grid("Asking", asked)
    yield Grid(f"{bench.scaled(100_000):,} rows", _formats(bench, _copy(bench, bench.scaled(100_000))))


def _copy(bench, rows):
    place, filled = bench.workspace("everything", 0), bench.filled(bench.ours, rows)
    shutil.copy(filled.folder / "rows.csv", place.folder)
    bench.measure(bench.ours, place, "store", "import", str(filled.store))
    return place


def _write_specs(place, specs):
    """Two versions with the same answers. The first question has gold, and another `act` in each."""
    root, *rest = specs
    name, question = next(iter(root["questions"].items()))
    gold = dict(zip(TEAMS, itertools.cycle(question.get("criteria") or ["yes", "no"])))
    for folder, act in (("specs", 0.8), ("edited", 0.7)):
        (place.folder / folder).mkdir(exist_ok=True)
        questions = root["questions"] | {
            name: question | {"act": act, "gold": {"column": "gold", "map": gold}}
        }
        for spec in (root | {"source": "../rows.csv", "questions": questions}, *rest):
            place.write_spec(spec, f"{folder}/{spec['judgment']}.yml")


def _shown(measured):
    return f"{measured.wall:.2f} s, {measured.megabytes:.0f} MB"


def _cached(bench, place, specs, env=()):
    _write_specs(place, specs)
    times = {name: bench.measure(bench.ours, place, *words, env=env) for name, words in COMMANDS.items()}
    times |= {name: bench.measure(bench.ours, place, script=code, env=env) for name, code in SCRIPTS.items()}
    with serving(bench, bench.ours, place, env) as port:
        seconds = asyncio.run(_served(port, _first_rows(place, CALLS)))
    return {name: _shown(each) for name, each in times.items()} | {
        k: f"{v:.2f} s" for k, v in seconds.items()
    }


def _first_rows(place, count):
    with (place.folder / "rows.csv").open(encoding="utf-8") as file:
        return [{"text": row["text"]} for row in itertools.islice(csv.DictReader(file), count)]


async def _batches(port, rows):
    # A hundred at a time, which long texts need in order to fit a request.
    parts = [rows[start : start + 100] for start in range(0, len(rows), 100)]
    return sum([(await fetch(port, "/v1/judge/batch", json={"path": "specs", "rows": p}))[0] for p in parts])


async def _served(port, rows):
    one = [(await fetch(port, "/v1/judge", json={"path": "specs", "row": row}))[0] for row in rows]
    return {
        f"`/v1/judge`, {CALLS:,} calls": sum(one),
        f"`/v1/judge/batch`, {CALLS:,} rows": await _batches(port, rows),
        "`/runs`": (await fetch(port, "/runs?path=specs"))[0],
        "`/review`, the first time": (await fetch(port, "/review?path=specs&node=triage"))[0],
    }


def _asking(bench, model, rows):
    place = bench.workspace("everything", rows)
    _write_specs(place, [SPEC | {"model": model}])
    columns = {}
    for cache, known in (("cold", 0), ("half warm", rows // 2), ("warm", rows)):

        def fill(known=known):
            place.clear_store()
            if known:
                bench.ask_once(bench.ours, place, "run", "specs", "--sample", str(known))

        options = {"before": fill, "asks": rows - known if model == MODEL else 0}
        times = {"`run`": bench.measure(bench.ours, place, "run", "specs", **options).wall}
        for name in ("`judge_many`, streamed", "DuckDB"):
            times[name] = bench.measure(bench.ours, place, script=SCRIPTS[name], **options).wall
        fill()
        with serving(bench, bench.ours, place) as port:
            started = time.perf_counter()
            asyncio.run(_batches(port, _first_rows(place, rows)))
            times["`/v1/judge/batch`"] = time.perf_counter() - started
        columns[f"{model}, {rows:,} rows, {cache}"] = {name: f"{each:.1f} s" for name, each in times.items()}
    return columns


def _formats(bench, place):
    _write_specs(place, [SPEC])
    bench.measure(bench.ours, place, "run", "specs")
    columns = {}
    for suffix in ("csv", "tsv", "jsonl", "parquet", "xlsx"):
        place.convert_rows(suffix)
        columns[suffix] = {
            "`run` from it": _shown(
                bench.measure(bench.ours, place, "run", "specs", "--source", f"other.{suffix}")
            ),
            "`export` to it": _shown(
                bench.measure(bench.ours, place, "export", "specs", f"answers.{suffix}")
            ),
        }
    return columns
