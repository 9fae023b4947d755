"""The cost cap, refused rows and failing engines, as a whole run meets them."""

import pytest

from tests.workspace import TEAM, URGENT


@pytest.fixture(autouse=True)
def _project(work, jev, monkeypatch):
    monkeypatch.setenv("HUNCH_ATTEMPTS", "2")
    work.rows(40)
    work.spec()


def last_run(work):
    return work.sql("SELECT * FROM _hunch_runs ORDER BY run_id")[-1]


def test_reported_spend_is_the_bill(work, jev):
    assert work.hunch("run", "triage.yml", "--json").json["asked"]["cost"] == pytest.approx(jev.billed_cost)
    assert last_run(work)["cost"] == pytest.approx(jev.billed_cost)


def test_an_estimate_above_the_cap_asks_nothing(work, jev):
    stopped = work.hunch("run", "triage.yml", "--max-cost", 0.0001, code=1).err
    assert "triage: would ask 40 answers in 40 requests" in stopped
    assert jev.received == 0


def test_the_cap_holds_when_the_estimate_runs_low(work, jev):
    jev.bytes_per_token, jev.latency = 1, 0.01
    work.rows([f"{n} " + "x" * 2000 for n in range(40)])
    cap = work.hunch("compile", "triage.yml", "--json").json["upper_cost"] * 1.2
    assert "--max-cost" in work.hunch("run", "triage.yml", "--max-cost", cap, code=1).err
    assert cap / 2 < jev.billed_cost <= cap
    assert last_run(work)["cost"] == pytest.approx(jev.billed_cost)
    work.hunch("run", "triage.yml")
    assert jev.received == 40


def test_one_cap_covers_every_judgment(work, jev):
    one = work.hunch("compile", "triage.yml", "--json").json["upper_cost"]
    work.spec("next", source="ref(triage)", where="urgent_p > 0", questions={"team": TEAM})
    work.hunch("run", ".", "--max-cost", one * 1.5, code=1)
    assert jev.billed_cost <= one * 1.5


def test_a_missing_key_is_named_before_anything_is_sent(work, jev, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert "TYPESAFE_API_KEY" in work.hunch("run", "triage.yml", code=1).err
    assert jev.received == 0


def test_a_refused_row_does_not_stop_the_rest_and_clip_cures_it(work):
    work.rows([*map(str, range(20)), "word " * 26_000])
    assert "`clip` shortens it" in work.hunch("compile", "triage.yml").out
    assert "1 row refused" in work.hunch("run", "triage.yml", code=1).out
    assert [(bool(row["urgent"]), bool(row["_error"])) for row in work.table()[-2:]] == [(1, 0), (0, 1)]
    work.spec(clip={"text": 1000})
    assert "20 cached, 1 asked" in work.hunch("run", "triage.yml").out


@pytest.mark.parametrize("fault", ["drop", (200, {"error": "overloaded"}), (503, "<h1>Down</h1>")])
def test_a_passing_fault_is_retried(work, jev, fault):
    jev.fault = lambda number, body: fault if number == 3 else None
    work.hunch("run", "triage.yml")
    assert all(row["urgent"] for row in work.table())


@pytest.mark.parametrize("status", [402, 500])
def test_a_failing_engine_keeps_paid_answers_and_the_last_table(work, jev, status):
    work.rows(2)
    work.hunch("run", "triage.yml")
    work.rows(400)
    jev.fault = lambda number, body: (status, {"detail": "no"}) if number > 27 else None
    work.hunch("run", "triage.yml", code=1)
    assert jev.received < 100
    assert len(work.table()) == 2
    assert (last_run(work)["asked"], last_run(work)["status"][:6]) == (25, "failed")
    assert "27 cached" in work.hunch("compile", "triage.yml").out


@pytest.mark.parametrize("retry_after", [None, "seconds", "date"])
def test_every_row_finishes_at_five_requests_a_second(work, jev, retry_after):
    work.rows(16)
    jev.rate_limit, jev.retry_after = 5, retry_after
    work.hunch("run", "triage.yml")
    assert jev.throttled
    assert jev.received - jev.throttled == len(work.table()) == 16


def test_the_upper_bound_covers_escalations(work, jev):
    jev.answer = lambda state, question: 0.6 if question["type"] == "noul" else None
    work.rows(4)
    work.spec(questions={"urgent": URGENT | {"act": 0.9, "escalate": {"model": "jev-1.14.0"}}})
    work.spec("leaf", source="ref(triage)", where="urgent == 'yes'", questions={"team": TEAM})
    upper = work.hunch("compile", ".", "--json").json["upper_cost"]
    work.hunch("run", ".")
    assert jev.billed_cost <= upper
