"""`judge` and `ajudge`: what they return, what they refuse, and that each answer is paid for once."""

import asyncio
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hunch
from hunch.api.judge import live_for
from hunch.errors import CostCapError, EngineError, EngineUnavailableError, LintError, SpecError, UsageError
from hunch.runner.background import wait_for_unfinished
from hunch.runner.budget import Budget
from tests.workspace import LEVEL, TEAM, TOPICS, URGENT


@pytest.fixture(autouse=True)
def _triage(work, jev):
    work.spec()


def labelled(answers):
    return answers and {name: (each["label"], round(each["p"], 4)) for name, each in answers.items()}


async def gathered(texts):
    calls = (hunch.ajudge("triage.yml", text=text) for text in texts)
    return await asyncio.gather(*calls, return_exceptions=True)


def test_every_kind_of_question_and_not_a_word_printed(work, jev, capfd):
    jev.answer = lambda state, q: {"noul": 0.25, "choice": [0.9, 0.1], "score": [0.54, 0, 0.46]}[q["type"]]
    work.spec(questions={"team": TEAM | {"act": 0.8}, "level": LEVEL | {"act": 0.8}, "topics": TOPICS})
    no = {"label": "no", "p": 0.75, "margin": 0.5, "route": "", "cached": False}
    answers = {
        "team": {"label": "billing", "p": 0.9, "margin": 0.8, "route": "act", "cached": False},
        "level": {"label": "0:low", "p": 0.54, "margin": 0.08, "route": "review", "cached": False},
        "topics__refund": no,
        "topics__login": no,
    }
    assert hunch.judge("triage.yml", text="hello") == answers
    assert hunch.judge("triage.yml", text="hello") == {q: a | {"cached": True} for q, a in answers.items()}
    assert (jev.received, capfd.readouterr()) == (1, ("", ""))


def test_it_shares_answers_with_run_however_the_value_is_typed(work, jev):
    work.rows(["5", "a\r\nb"])
    work.hunch("run", "triage.yml")
    for row in ({"text": 5}, {"text": np.int64(5)}, {"Text ": "5"}, {"text": "a\nb"}):
        assert hunch.judge("triage.yml", row)["urgent"]["cached"]
    assert jev.received == 2


def test_fields_are_merged_over_the_row(work, jev):
    work.spec(state=["node", "text"])
    hunch.judge("triage.yml", {"node": "n", "text": "old"}, text="new")
    assert jev.requests[0]["state"] == {"node": "n", "text": "new"}


def test_a_loaded_project_is_judged_as_it_now_stands(jev):
    project = hunch.load("triage.yml")
    assert hunch.judge(project, text="a")["urgent"]["route"] == ""
    project["nodes"]["triage"]["questions"]["urgent"]["act"] = 0.5
    assert hunch.judge(project, text="a")["urgent"]["route"] == "act"
    assert jev.received == 1


def test_a_graph_by_judgment_or_by_node(tree, jev):
    assert labelled(hunch.judge("tree", text="0.3", node="area")) == {"team": ("tech", 0.7)}
    assert jev.received == 1
    assert {name: labelled(each) for name, each in hunch.judge("tree", text="0.3").items()} == {
        "area": {"team": ("tech", 0.7)},
        "billing": None,
        "tech": {"kind": ("tech_a", 0.63)},
    }
    assert labelled(hunch.judge("tree", text="0.8", node="both")) == {"kind": ("billing_a", 0.72)}
    assert hunch.judge("tree", text="0.8", node="tech") is None
    with pytest.raises(ValueError, match="did you mean 'area'"):
        hunch.judge("tree", text="0.8", node="aera")


def test_an_unsure_answer_is_escalated(work, jev):
    jev.answer = lambda state, question: 0.6 if jev.received == 1 else 0.05
    work.spec(questions={"urgent": URGENT | {"act": 0.9, "escalate": {"model": "jev-1.14.0"}}})
    answer = hunch.judge("triage.yml", text="a")["urgent"]
    assert (answer["label"], answer["route"], answer["cached"]) == ("no", "act", False)


def test_a_target_gives_its_model_and_store(work, jev, monkeypatch):
    work.spec(targets={"dev": {"model": "jev-1.14.0", "store": "dev.sqlite"}})
    hunch.judge("triage.yml", text="a", target="dev")
    monkeypatch.setenv("HUNCH_TARGET", "dev")
    assert hunch.judge("triage.yml", text="a")["urgent"]["cached"]
    assert [request["model"] for request in jev.requests] == ["jev-1.14.0"]
    assert not (work.path / ".hunch").exists()
    with pytest.raises(SystemExit, match="no spec defines the target 'prod'"):
        hunch.judge("triage.yml", text="a", target="prod")


def test_a_column_is_missed_only_where_it_is_read(work, jev):
    work.spec(where="kind == 'mail'")
    assert hunch.judge("triage.yml", kind="call") is None
    with pytest.raises(KeyError, match=r"^triage: state needs \['text'\]$"):
        hunch.judge("triage.yml", kind="mail")
    with pytest.raises(KeyError, match=r"triage: where needs \['kind'\]"):
        hunch.judge("triage.yml", text="a")
    assert jev.received == 0


@pytest.mark.parametrize(("row", "cause"), [("hello", "this is a str"), ({"text": "\ud83d"}, "half of a")])
def test_a_bad_row_says_why(row, cause):
    with pytest.raises(UsageError, match=cause):
        hunch.judge("triage.yml", row)


def test_a_refused_row_raises_rather_than_passing_for_no():
    with pytest.raises(EngineError, match="the row was refused: too long"):
        hunch.judge("triage.yml", text="x" * 130_000)


@pytest.mark.parametrize(
    ("path", "error"), [("triage.yml", CostCapError), ("bad.yml", LintError), ("none.yml", SpecError)]
)
def test_only_the_blocking_call_exits(work, jev, path, error):
    work.spec("bad", redcat=["emails"])
    hunch.core.MAX_COST = 0.0
    with pytest.raises(SystemExit) as exited:
        hunch.judge(path, text="a")
    with pytest.raises(error) as raised:
        asyncio.run(hunch.ajudge(path, text="a"))
    assert isinstance(exited.value, error)
    assert not isinstance(raised.value, SystemExit)
    assert jev.received == 0


def test_the_cap_is_for_each_call_unless_a_budget_is_shared(jev, monkeypatch):
    monkeypatch.setenv("HUNCH_MAX_COST", "0.00002")
    for text in "abc":
        hunch.judge("triage.yml", text=text)
    live, budget = live_for("triage.yml"), Budget(0.00002)
    live.judge({"text": "d"}, budget=budget)
    with pytest.raises(CostCapError):
        live.judge({"text": "e"}, budget=budget)
    assert jev.received == 4


def test_fifty_tasks_and_eight_threads_on_one_row_pay_once(jev):
    jev.latency = 0.1
    with ThreadPoolExecutor(8) as pool:
        threads = [pool.submit(hunch.judge, "triage.yml", text="a") for _ in range(8)]
        answers = asyncio.run(gathered("a" * 50)) + [each.result() for each in threads]
    assert sorted(each["urgent"]["cached"] for each in answers) == [False] + [True] * 57
    assert jev.received == 1


def test_calls_that_wait_for_a_failing_one_fail_with_it(jev, monkeypatch):
    monkeypatch.setenv("HUNCH_ATTEMPTS", "1")
    jev.fault = lambda number, body: (500, {})
    assert {type(each) for each in asyncio.run(gathered("a" * 20))} == {EngineUnavailableError}
    assert jev.received == 1


def test_a_flood_of_calls_opens_a_bounded_number_of_connections(jev):
    jev.latency = 0.3
    assert all("urgent" in each for each in asyncio.run(gathered(map(str, range(300)))))
    assert jev.connections <= 128


def test_separate_calls_slow_down_together(jev):
    jev.rate_limit, jev.burst = 100, 5
    assert all("urgent" in each for each in asyncio.run(gathered(map(str, range(60)))))
    assert jev.received - jev.throttled == 60
    assert jev.throttled < 150


def test_one_connection_serves_any_loop_or_none(jev):
    async def blocking_beside_a_task():
        task = asyncio.create_task(hunch.ajudge("triage.yml", text="c"))
        await asyncio.sleep(0)
        return hunch.judge("triage.yml", text="c")["urgent"]["p"] == (await task)["urgent"]["p"]

    for text in "ab":
        asyncio.run(hunch.ajudge("triage.yml", text=text))
    assert asyncio.run(blocking_beside_a_task())
    assert (jev.received, jev.connections) == (3, 1)


def test_a_cancelled_call_keeps_the_answer_that_it_paid_for(jev):
    arrived = threading.Event()
    jev.latency, jev.fault = 0.2, lambda number, body: arrived.set()

    async def cancelled():
        call = asyncio.create_task(hunch.ajudge("triage.yml", text="a"))
        await asyncio.to_thread(arrived.wait, 30)
        call.cancel()

    asyncio.run(cancelled())
    wait_for_unfinished()
    assert hunch.judge("triage.yml", text="a")["urgent"]["cached"]
    assert jev.received == 1


def test_a_forked_child_asks_and_the_parent_goes_on(jev):
    hunch.judge("triage.yml", text="before")
    child = multiprocessing.get_context("fork").Process(
        target=hunch.judge,
        args=("triage.yml", {"text": "child"}),
        kwargs={"shadow": "triage.yml"},
        daemon=True,
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0
    assert hunch.judge("triage.yml", text="child")["urgent"]["cached"]
    assert not hunch.judge("triage.yml", text="after")["urgent"]["cached"]


def test_a_cached_call_imports_nothing_heavy():
    hunch.judge("triage.yml", text="a")
    script = "import hunch, sys; hunch.judge('triage.yml', text='a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"asyncio", "aiohttp", "numpy", "polars", "rich", "click"} & set(loaded.stdout.split())


def test_a_project_is_loaded_once_but_can_tell_that_it_is_stale(work):
    live = live_for("triage.yml")
    assert not live.changed()
    work.spec(questions={"team": TEAM})
    assert live.changed()
    assert list(hunch.judge("triage.yml", text="a")) == ["urgent"]
