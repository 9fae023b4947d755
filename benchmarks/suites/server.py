"""Cached `/v1/judge` beside a minimal Starlette app around hunch-ai's `ajudge`, and the review page."""

import asyncio
import itertools
import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from html import unescape
from statistics import median, quantiles

import aiohttp

from benchmarks.table import Row
from benchmarks.workspace import QUESTIONS, SPEC, SPEC_FILE, tickets

BASELINE = """
import hunch, uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

async def judge(request):
    body = await request.json()
    return JSONResponse(await hunch.ajudge(body["path"], body["row"]))

app = Starlette(routes=[Route("/v1/judge", judge, methods=["POST"])])
uvicorn.run(app, port=int(sys.argv[-1]), access_log=False)
"""
CONNECTIONS, SECONDS, ROWS = 32, 4, 5_000


@contextmanager
def serving(bench, tool, place, env=()):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    code = tool.cli if tool is bench.ours else BASELINE
    command = [tool.python, "-c", f"import sys\n{tool.preamble}\n{code}", "serve", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=place.folder, env=bench.environment(place) | dict(env), stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
            time.sleep(2)
            yield port
        finally:
            server.terminate()


async def load(port, rows, meanwhile=None):
    """(requests a second, p50, p99). The client is a bare socket, so that it takes little of the machine."""
    bodies = (json.dumps({"path": SPEC_FILE, "row": {"text": row["text"]}}).encode() for row in tickets(rows))
    head = b"POST /v1/judge HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    requests, times = itertools.cycle([head % len(body) + body for body in bodies]), []
    lasting = asyncio.ensure_future(meanwhile or asyncio.sleep(SECONDS))

    async def connection():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while not lasting.done():
            started = time.perf_counter()
            writer.write(next(requests))
            reply = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", reply)[1]))
            assert b" 200 " in reply[:15] and b'"cached":true' in body, body
            times.append(time.perf_counter() - started)
        writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
    await lasting
    return (
        len(times) / (time.perf_counter() - started),
        1000 * median(times),
        1000 * quantiles(times, n=100)[98],
    )


async def fetch(port, path, **body):
    started = time.perf_counter()
    async with aiohttp.request(
        "POST" if body else "GET", f"http://127.0.0.1:{port}{path}", **body
    ) as response:
        text = await response.text()
        assert response.status == 200, text
    return time.perf_counter() - started, text


async def stalled(port):
    rows = [{"text": f"new {time.time()} {n}"} for n in range(CONNECTIONS)]
    await asyncio.gather(*(fetch(port, "/v1/judge", json={"path": SPEC_FILE, "row": row}) for row in rows))


async def verdicts(port, page):
    times = []
    for _ in range(20):
        fields = re.findall(
            r'type="hidden" name="(\w+)" value="(.*?)"', page.split('id="cards"')[1].split("</form>")[0]
        )
        seconds, page = await fetch(
            port, "/review", data={k: unescape(v) for k, v in fields} | {"verdict": "ambiguous"}
        )
        times.append(seconds)
    return median(times)


def shown(figures):
    return "{:,.0f} requests/s, p50 {:.1f} ms, p99 {:.1f} ms".format(*figures)


def run(bench):
    rows, many = bench.scaled(ROWS), bench.scaled(100_000)
    with serving(bench, bench.theirs, bench.filled(bench.theirs, rows)) as port:
        theirs = asyncio.run(load(port, rows))
    place = bench.filled(bench.ours, many)
    reviews = place.folder / "served.reviews.csv"
    reviews.unlink(missing_ok=True)
    questions = SPEC["questions"] | {"team": QUESTIONS["team"] | {"gold": "gold"}}
    place.write_spec(SPEC | {"questions": questions, "reviews": reviews.name}, "served.yml")
    review = "/review?path=served.yml"

    with serving(bench, bench.ours, place) as port:
        idle = asyncio.run(load(port, rows))
        speed = idle[0] / theirs[0]
        yield Row(
            "Cached `/v1/judge`, 32 connections",
            shown(idle),
            shown(theirs),
            f"{speed:.1f}x",
            "4x",
            speed >= 4,
        )
        busy = {"a review queue is built": asyncio.run(load(port, rows, fetch(port, review)))}
        bench.call_engine("/configure", {"latency": SECONDS})
        busy["the engine stalls"] = asyncio.run(load(port, rows, stalled(port)))
        for what, figures in busy.items():
            ratio = figures[2] / idle[2]
            yield Row(
                f"The same while {what}", shown(figures), "", f"p99 {ratio:.1f}x idle", "under 3x", ratio < 3
            )

    with serving(bench, bench.ours, place) as port:
        (first, _), (again, page) = (asyncio.run(fetch(port, review)) for _ in range(2))
        opening = f"{first:.2f} s the first time, then {again:.2f} s"
        yield Row(f"Opening the review page, {many:,} rows", opening, target="under 1 s", met=first < 1)
        seconds = asyncio.run(verdicts(port, page))
        yield Row(
            "A verdict and the next page",
            f"{1000 * seconds:.0f} ms",
            target="under 100 ms",
            met=seconds < 0.1,
        )
