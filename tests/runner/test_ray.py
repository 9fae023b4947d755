"""`run --ray` on a cluster of two one-core nodes, which have no keys, no store and no base URL."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.doubles.ray_cluster import ON_LOOPBACK, ray_cluster
from tests.learn.topics import TOPIC, knows_topics, messages
from tests.workspace import LEVEL, REPOSITORY, TEAM, URGENT

# An engine that kills the worker which first gets one row. Each load and request is logged with its process.
PLUGIN = """
import os, pathlib

def __getattr__(name):
    if name == "adapter":
        with pathlib.Path(os.environ["WORKER_LOGS"], "loads").open("a") as file:
            print(os.getpid(), file=file)
    raise AttributeError(name)

def worst_cost(model, state, questions):
    return 0.001

async def answer(model, state, questions):
    log = pathlib.Path(os.environ["WORKER_LOGS"], model.partition(":")[2])
    first = not log.exists() or state["text"] not in log.read_text()
    with log.open("a") as file:
        file.write(f"{os.getpid()} {state['text']}\\n")
    if first and state["text"] == "fatal":
        os.kill(os.getpid(), 9)
    return {"answers": {name: {"type": "noul", "noul": 0.9} for name in questions}}
"""
# Logs the node of each worker that is handed a batch. While a file says so, the next one to get a batch dies.
WATCHER = """
import os, pathlib, sys

def watch(event, arguments):
    if event == "pickle.find_class" and arguments[1] == "Task":
        logs = pathlib.Path(os.environ["WORKER_LOGS"])
        with (logs / "batches").open("a") as file:
            file.write(sys.modules["ray"].get_runtime_context().get_node_id() + "\\n")
        if (logs / "die").exists():
            (logs / "die").unlink()
            os.kill(os.getpid(), 9)

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "fragile-1.dist-info").mkdir()
    for name, text in {
        "fragile.py": PLUGIN,
        "sitecustomize.py": WATCHER,
        "fragile-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: fragile\nVersion: 1\n",
        "fragile-1.dist-info/entry_points.txt": "[hunch.engines]\nfragile = fragile\n",
    }.items():
        (site / name).write_text(text)
    env = {"PYTHONPATH": str(site), "WORKER_LOGS": str(site), **ON_LOOPBACK}
    with ray_cluster(2, os.environ | env) as address:
        yield SimpleNamespace(flags=("--ray", address), logs=site, env=env)


@pytest.fixture
def cluster(nodes, monkeypatch):
    for name, value in nodes.env.items():
        monkeypatch.setenv(name, value)
    (nodes.logs / "batches").write_text("")
    return nodes


def run(work, *flags, code=0):
    process = work.start("run", *flags)
    out, err = process.communicate(timeout=240)
    assert process.returncode == code, out + err
    assert "Traceback" not in err
    return out + err


def tables(work, *names, store=".hunch/store.sqlite"):
    rows = [row for name in names for row in work.sql(f"SELECT * FROM {name}", store)]
    assert rows
    return [{name: cell for name, cell in row.items() if name != "_hunch_run_id"} for row in rows]


def test_both_nodes_take_batches_and_the_tables_are_those_of_one_process(work, jev, cluster, monkeypatch):
    work.rows([f"message {n % 150} from a{n}@example.com" for n in range(21_000)] + ["long " * 40_000])
    team = TEAM | {"act": 0.9, "escalate": {"model": "jev-1.14.0"}}
    work.spec(questions={"team": team}, redact=["emails"])
    for name in TEAM["criteria"]:
        work.spec(name, source="ref(triage)", where=f"team == '{name}'", chain=True)
    work.spec("both", union=list(TEAM["criteria"]), question="urgent")
    (cluster.logs / "die").touch()

    spread = json.loads(work.start("run", ".", *cluster.flags, "--json").communicate(timeout=240)[0])
    assert not (cluster.logs / "die").exists()
    assert len(set((cluster.logs / "batches").read_text().split())) == 2
    assert "@example" not in json.dumps(jev.requests) + json.dumps(tables(work, "triage", "both"))

    asked = jev.received
    monkeypatch.setenv("HUNCH_STORE", "alone.sqlite")
    alone = work.hunch("run", ".", "--json", code=1).json
    assert jev.received == 2 * asked
    names = "triage", "billing", "tech", "both"
    assert tables(work, *names) == tables(work, *names, store="alone.sqlite")
    counts = [
        [
            {key: each[key] for key in ("rows", "cached", "questions", "refusals")}
            for each in report["judgments"]
        ]
        for report in (spread, alone)
    ]
    assert counts[0] == counts[1]


def test_the_cap_and_the_rate_limit_hold_for_the_whole_job(work, jev, cluster):
    work.rows(60)
    work.spec()
    assert "nothing asked" in run(work, "triage.yml", *cluster.flags, "--max-cost", 0.0001, code=1)
    assert jev.received == 0
    cap = work.hunch("compile", "triage.yml", "--json").json["upper_cost"] * 1.01
    jev.bytes_per_token = 1
    assert "stopped at --max-cost" in run(work, "triage.yml", *cluster.flags, "--max-cost", cap, code=1)
    assert 0 < jev.billed_cost <= cap

    work.rows(200)
    jev.rate_limit = 50
    run(work, "triage.yml", *cluster.flags)
    assert jev.received - jev.throttled == len(work.table()) == 200
    assert 0 < jev.throttled < 100


def test_ray_repeats_a_killed_workers_request_and_no_other(work, cluster):
    work.rows([f"message {n}" for n in range(20)] + ["fatal"])
    work.spec(model="fragile:uncapped")
    run(work, "triage.yml", *cluster.flags)
    assert (len(work.table()), len((cluster.logs / "uncapped").read_text().splitlines())) == (21, 22)
    workers = {line.split()[0] for line in (cluster.logs / "uncapped").read_text().splitlines()}
    loads = (cluster.logs / "loads").read_text().split()
    assert len(workers) < 21 and {loads.count(worker) for worker in workers} == {1}


def test_under_a_cap_no_paid_request_is_left_to_rays_retries(work, cluster):
    work.rows(5)
    work.spec(model="fragile:capped")
    process = work.start("run", "triage.yml", *cluster.flags, "--max-cost", 1)
    assert process.communicate(timeout=240) and process.returncode == 0
    assert {line.split()[0] for line in (cluster.logs / "capped").read_text().splitlines()} == {
        str(process.pid)
    }


def test_workers_reach_old_answers_demonstrations_and_the_embedded_engine(work, jev, cluster, monkeypatch):
    for store, flags in ((".hunch/store.sqlite", cluster.flags), ("alone.sqlite", ())):
        monkeypatch.setenv("HUNCH_STORE", store)
        work.rows([{"id": n, "text": f"Refund order {n}", "gold": "yes"} for n in range(3)])
        work.spec(on_change="new_rows_only")
        work.hunch("run", "triage.yml")
        work.rows([{"id": n, "text": f"Refund order {n}", "gold": "yes"} for n in range(5)])
        shown = URGENT | {"gold": "gold", "demonstrations": 2}
        work.spec(on_change="new_rows_only", questions={"urgent": shown})
        work.spec("embedded", model="local:small-1")
        run(work, ".", *flags)
    assert tables(work, "triage", "embedded") == tables(work, "triage", "embedded", store="alone.sqlite")
    assert len({row["urgent_key"][:16] for row in work.table()}) == 2


def test_workers_need_no_way_into_postgresql(work, jev, cluster, postgres, monkeypatch):
    monkeypatch.setenv("HUNCH_STORE", postgres.new_store())
    work.rows(20)
    work.spec()
    run(work, "triage.yml", *cluster.flags)
    assert "20 cached, 0 asked" in run(work, "triage.yml", *cluster.flags)
    assert work.hunch("export", "triage.yml", "-").out.count("message") == jev.received == 20


def test_answers_that_hunch_ai_paid_for_are_used(work, cluster):
    work.rows(["Charged twice", "Café 返金 🙂", "App crashes"])
    work.spec(key="id", questions={"urgent": URGENT, "team": TEAM, "level": LEVEL})
    (work.path / ".hunch").mkdir()
    with closing(sqlite3.connect(work.path / ".hunch/store.sqlite")) as store:
        store.executescript((REPOSITORY / "tests/store/saved/hunch-ai-0.3.1.sql").read_text(encoding="utf-8"))
    assert "9 cached, 0 asked" in run(work, "triage.yml", *cluster.flags, "--max-cost", 0)


def test_agreement_gives_the_table_of_one_process(work, jev, cluster):
    jev.answer = knows_topics
    work.rows(messages(900))
    work.spec(questions={"topic": TOPIC}, agreement=0.95)
    run(work, "triage.yml", *cluster.flags)
    spread, asked = tables(work, "triage"), jev.received
    work.hunch("run", "triage.yml")
    assert tables(work, "triage") == spread and jev.received == asked < 300


def test_a_large_batch_is_sent_in_parts_and_keeps_its_order(work, jev, cluster):
    work.write(
        "rows.jsonl",
        "".join(json.dumps({"id": n, "text": "a", "notes": "返" * 900_000}) + "\n" for n in range(7)),
    )
    work.spec(source="rows.jsonl")
    run(work, "triage.yml", *cluster.flags)
    assert [row["id"] for row in work.table()] == list("0123456")
    assert len((cluster.logs / "batches").read_text().split()) == 2 * 3


def test_a_fault_in_the_rows_is_reported_as_in_one_process(work, jev, cluster):
    work.rows([{"id": n, "text": "same", "other": "x"} for n in range(2)])
    work.spec()
    work.spec("child", source="ref(triage)", key="other", questions={"team": TEAM})
    assert work.hunch("run", ".", code=1).err.splitlines()[-1] in run(work, ".", *cluster.flags, code=1)


def test_sigterm_keeps_the_answers_on_their_way(work, jev, cluster):
    work.rows(400)
    work.spec()
    jev.latency = 0.3
    process = work.start("run", "triage.yml", *cluster.flags)
    while not jev.received and process.poll() is None:
        time.sleep(0.05)
    process.terminate()
    assert "interrupted" in process.communicate(timeout=60)[1]
    assert work.sql("SELECT count(*) AS n FROM _hunch_answers") == [{"n": jev.received}]


def test_without_an_address_a_cluster_is_started(work, jev):
    work.rows(2)
    work.spec()
    assert "Ray is ready" in run(work, "triage.yml", "--ray")
    assert (len(work.table()), jev.received) == (2, 2)


def test_a_broken_line_late_in_the_file_is_all_that_is_reported(work, jev, cluster):
    source = work.rows(["same"] * 30_000)
    source.write_text(source.read_text() + '0,"open')
    work.spec()
    ready, fault = run(work, "triage.yml", *cluster.flags, code=1).splitlines()
    assert "Ray is ready" in ready and "line 30002" in fault


def test_an_address_where_nothing_listens_is_refused_at_once(work, jev):
    work.rows(1)
    work.spec()
    assert "HOST:PORT" in run(work, "triage.yml", "--ray", "ray://127.0.0.1:1", code=1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "nothing listens" in run(
            work, "triage.yml", "--ray", f"127.0.0.1:{closed.getsockname()[1]}", code=1
        )


def test_runs_that_overlap_in_one_program_share_its_connection(work, jev, cluster):
    jev.latency = 0.5
    for name, rows in (("short", 1), ("long", 100)):
        work.rows([f"{name} {n}" for n in range(rows)], f"{name}.csv")
        work.spec(name, source=f"{name}.csv")
    program = f"""
import asyncio, hunch
async def main():
    await asyncio.gather(*(hunch.arun(spec, ray={cluster.flags[1]!r}) for spec in ("short.yml", "long.yml")))
asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=240)
    assert done.stdout.count("materialized") == 2, done.stderr
    assert len(work.table("long")) == 100


def test_losing_the_cluster_stops_the_run_and_keeps_what_was_paid_for(work, jev, monkeypatch):
    monkeypatch.setenv(*next(iter(ON_LOOPBACK.items())))
    work.rows(2_000)
    work.spec()
    jev.latency = 1
    with ray_cluster(1, os.environ) as address:
        process = work.start("run", "triage.yml", "--ray", address)
        while not jev.received and process.poll() is None:
            time.sleep(0.05)
    assert "the Ray cluster is gone" in process.communicate(timeout=120)[1]
    assert work.sql("SELECT count(*) AS n FROM _hunch_answers") == [{"n": jev.received}]
    assert work.sql("SELECT status FROM _hunch_runs")[0]["status"].startswith("failed: the Ray cluster")
