"""PostgreSQL beside SQLite, eight processes on the same rows, and the embedded engine on Ray."""

import subprocess

from benchmarks.suites.judge import CALLS
from benchmarks.table import Row
from benchmarks.workspace import SPEC, SPEC_FILE
from tests.doubles.ray_cluster import ON_LOOPBACK, ray_cluster
from tests.postgres import PostgresServer


def run(bench):
    with PostgresServer() as server:
        yield from _on_postgres(bench, {"HUNCH_STORE": server.url})
    yield from _on_ray(bench)


def _on_postgres(bench, env):
    rows, few = bench.scaled(100_000), max(bench.scaled(5_000), 2)
    place = bench.filled(bench.ours, rows)
    bench.measure(bench.ours, place, "store", "import", str(place.store), env=env)
    shared, alone = (
        bench.measure(bench.ours, place, "run", SPEC_FILE, env=each, repeat=3) for each in (env, {})
    )
    ratio = shared.wall / alone.wall
    yield Row(
        f"`run` on PostgreSQL, {rows:,} cached rows",
        shared,
        "",
        f"{ratio:.1f}x SQLite's time",
        "2x",
        ratio <= 2,
    )

    ours = bench.measure(bench.ours, bench.filled(bench.ours, few), script=CALLS, env=env)
    theirs = bench.measure(bench.theirs, bench.filled(bench.theirs, few), script=CALLS)
    ours, theirs = (float(each.output.split()[-1]) * 1000 for each in (ours, theirs))
    cells = f"{ours:.3f} ms", f"{theirs:.3f} ms on SQLite", f"{theirs / ours:.1f}x as fast"
    yield Row("Cached `judge` on PostgreSQL", *cells, "faster", ours < theirs)

    rows = bench.scaled(10_000)
    place = bench.workspace("racing", rows, SPEC | {"model": "jev-1.14.0"})
    for name, store in (("SQLite", {}), ("PostgreSQL", env)):
        bench.call_engine("/configure", {"latency": 0})
        options = {"cwd": place.folder, "env": bench.environment(place) | store}
        command = [bench.ours.python, "-m", "hunch", "run", SPEC_FILE]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        codes = [each.wait() for each in [subprocess.Popen(command, **options, **quiet) for _ in range(8)]]
        asked = bench.call_engine("/stats")["received"]
        met = asked == rows and not any(codes)
        yield Row(
            f"8 processes on {rows:,} uncached rows, {name}",
            f"{asked:,} requests",
            target=f"{rows:,}",
            met=met,
        )


def _on_ray(bench):
    """Start-up is all that a run of four rows takes: connecting, starting workers and loading the models."""
    rows, times = bench.scaled(600), {}
    for nodes in (1, 2):
        place = bench.workspace("ray", rows, SPEC | {"model": "local:small-1"})
        with ray_cluster(nodes, bench.environment(place) | ON_LOOPBACK) as address:
            flags = "run", SPEC_FILE, "--ray", address
            times[nodes] = [
                bench.measure(
                    bench.ours, place, *flags, *more, env=ON_LOOPBACK, before=place.clear_store
                ).wall
                for more in (("--sample", "4"), ())
            ]
    (start_one, one), (start_two, two) = times.values()
    speed = (one - start_one) / (two - start_two)
    told = f"{two:.1f} s against {one:.1f} s, of which start-up {start_two:.1f} s and {start_one:.1f} s"
    yield Row(
        f"Embedded engine on Ray, two cores against one, {rows:,} rows",
        told,
        "",
        f"{speed:.2f}x",
        "1.7x",
        speed >= 1.7,
    )

    for name, place in (
        ("the usual", bench.filled(bench.ours, bench.scaled(1_000_000))),
        ("heavy redaction", bench.shaped(bench.ours, "heavy redaction", bench.scaled(300_000), 20_000)),
    ):
        with ray_cluster(2, bench.environment(place) | ON_LOOPBACK) as address:
            spread = bench.measure(bench.ours, place, "run", SPEC_FILE, "--ray", address, env=ON_LOOPBACK)
        alone = bench.measure(bench.ours, place, "run", SPEC_FILE)
        yield Row(f"A cached run on two Ray nodes, {name}", spread, "", f"{alone.wall:.1f} s in one process")
