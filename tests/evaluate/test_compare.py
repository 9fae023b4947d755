import pytest

import hunch
from tests.doubles.services import serving
from tests.workspace import TEAM, URGENT

CHAT = "deepseek:deepseek-flash"


@pytest.fixture(autouse=True)
def _project(work, jev):
    """Half of the rows have gold. Jev is right about all of them, unless the question is a vague one."""
    jev.answer = lambda state, question: (
        0.95 if "!" in state["text"] and question["instructions"] != "Hm?" else 0.05
    )
    gold = {0: "yes", 1: "no"}
    work.rows(
        [{"id": n, "text": f"row {n}{'' if n % 2 else '!'}", "gold": gold.get(n % 4, "")} for n in range(120)]
    )
    work.spec(questions={"urgent": URGENT | {"gold": "gold", "act": 0.9}})


def test_it_asks_only_about_gold_rows_and_prices_them_from_the_bill(work, jev, monkeypatch):
    with serving(CHAT, monkeypatch) as chat:
        report = work.hunch("compare", "triage.yml", "--model", CHAT, "--model", "jev-1.13.0", "--json").json
    question, price = report["questions"]["urgent"], report["candidates"]["jev-1.13.0"]
    assert (jev.received, chat.received, question["rows"]) == (60, 60, 60)
    assert (question["best"], question["candidates"][CHAT]["worse"]) == (report["recommended"], True)
    assert question["candidates"]["jev-1.13.0"]["automated"] == 1
    assert price["cost_per_1000"] == pytest.approx(jev.billed_cost / 60 * 1000)
    assert price["seconds"] > 0


def test_among_equals_the_cheapest_is_named(work):
    wordy = URGENT | {"instructions": "Is it urgent? " * 50, "gold": "gold"}
    work.spec(file="wordy/other.yml", judgment="other", source="gone.csv", questions={"urgent": wordy})
    work.spec(file="vague/triage.yml", questions={"urgent": URGENT | {"instructions": "Hm?"}})
    report = hunch.compare("triage.yml", specs=["wordy", "vague"])
    standings = report.questions["urgent"].candidates
    assert {label: each.worse for label, each in standings.items()} == {
        "triage.yml": False,
        "wordy": False,
        "vague": True,
    }
    assert report.recommended == "triage.yml" and "not measurably worse: triage.yml" in str(report)


def test_a_candidate_sends_nothing_that_the_spec_redacts(work, jev):
    work.spec(questions={"urgent": URGENT | {"gold": "gold"}}, redact=[r"row \d+"])
    work.spec(file="bare/triage.yml", questions={"urgent": URGENT | {"instructions": "Now?"}})
    work.hunch("compare", "triage.yml", "--spec", "bare")
    assert not any("row" in request["state"]["text"] for request in jev.requests)


def test_one_cap_covers_all_and_mistakes_come_before_any_cost(work, jev):
    assert "nothing to compare" in work.hunch("compare", "triage.yml", code=1).err
    work.hunch("compare", "triage.yml", "--model", "jev-1.14.0", "--model", "nosuch:x", code=2)
    assert jev.received == 0
    work.hunch("compare", "triage.yml", "--model", "jev-1.14.0", "--max-cost", 0.001, code=1)
    assert 0 < jev.billed_cost <= 0.001


def test_a_refusal_costs_calibration_as_it_does_in_test(work, jev):
    jev.answer = lambda state, question: [1, 0]
    work.rows(
        [{"id": n, "text": text, "gold": "billing"} for n, text in enumerate(["short", "long " * 40_000])]
    )
    work.spec(questions={"team": TEAM | {"gold": "gold"}})
    compared = work.hunch("compare", "triage.yml", "--model", "jev-1.14.0", "--json").json["questions"][
        "team"
    ]
    tested = hunch.test("triage.yml").judgments["triage"].questions["team"].calibration_error
    assert (
        [each["calibration_error"] for each in compared["candidates"].values()]
        == [tested, tested]
        == [0.5, 0.5]
    )
