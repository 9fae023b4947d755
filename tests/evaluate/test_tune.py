"""`hunch tune`: which labels it trusts, what it asks and what it writes."""

import json
import random
from hashlib import sha256

import pytest

import hunch
from tests.workspace import TEAM, TOPICS, URGENT

GOLD = {"gold": "gold"}


def sure_rows_are_right(state, question):
    """Rows 0 to 199 get 0.95 for billing, and the rest 0.6."""
    p = 0.95 if int(state["text"]) < 200 else 0.6
    return p if question["type"] == "noul" else [p, 1 - p]


@pytest.fixture
def labelled(work, jev):
    jev.answer = sure_rows_are_right

    def write(gold=lambda n: "tech" if n >= 200 and n % 2 else "billing", rows=300, question=TEAM | GOLD):
        work.rows([{"id": n, "text": n, "gold": gold(n)} for n in range(rows)])
        return work.spec(questions={"team": question})

    return write


def review(work, verdicts):
    """Write verdicts given as (row, label, kind)."""
    lines = [
        f"team,{n},{sha256(json.dumps({'text': str(n)}).encode()).hexdigest()[:16]},labeled,{label},a,,{kind}\n"
        for n, label, kind in verdicts
    ]
    work.write(
        "triage.reviews.csv", "qid,row_id,state_hash,verdict,label,reviewer,at,kind\n" + "".join(lines)
    )


def tuned(work, *flags):
    return work.hunch("tune", "triage.yml", "--json", *flags).json["questions"]["team"]


def test_it_finds_the_threshold_and_writes_only_that(work, labelled):
    spec = labelled(question=TEAM | GOLD | {"act": 0.5})
    spec.write_text(before := "# Routing\n" + spec.read_text().replace("act: 0.5", "act: 0.5  # a guess"))
    team = tuned(work)
    assert (team["act"], team["automated"], team["error"]) == (0.95, pytest.approx(2 / 3), 0)
    assert 0 < team["error_bound"] <= 0.05
    assert team["current"] == {"act": 0.5, "automated": 1, "error": pytest.approx(1 / 6)}
    assert spec.read_text() == before

    assert "act 0.95 automates 66.7%" in work.hunch("tune", "triage.yml", "--write").out
    assert spec.read_text() == before.replace("0.5  #", "0.95  #")
    work.hunch("run", "triage.yml", "--max-cost", 0)
    assert sum(row["team_route"] == "act" for row in work.table()) == 200


def test_with_too_few_labels_it_says_how_many_more_and_asks_about_no_others(work, jev, labelled):
    before = labelled(lambda n: "billing" if n < 20 else "").read_text()
    team = tuned(work, "--write")
    assert (team["act"], team["labels"], team["more_labels"], jev.received) == (None, 20, 39, 20)
    assert (work.path / "triage.yml").read_text() == before
    labelled(lambda n: "billing" if n < 20 + 39 else "")
    assert tuned(work)["act"] == 0.95


def test_no_number_of_labels_helps_a_model_that_is_wrong_too_often(work, labelled):
    labelled(lambda n: "billing" if n % 3 else "tech")
    assert "wrong too often for 5%" in work.hunch("tune", "triage.yml").out


def test_only_spot_checks_speak_for_rows_without_gold(work, labelled):
    labelled(lambda n: "", question=TEAM)
    review(work, [(n, "billing", "uncertain") for n in range(100)])
    assert [tuned(work)[key] for key in ("act", "labels", "left_out")] == [None, 0, 100]
    review(work, [(n, "billing", "audit") for n in range(100)])
    assert tuned(work)["act"] == 0.95


def test_spot_checks_weigh_as_much_as_the_rows_they_stand_for(work, labelled):
    labelled(lambda n: "billing" if n < 100 else "", rows=200)
    assert tuned(work)["act"] == 0.95
    review(work, [(n, "tech" if n < 102 else "billing", "audit") for n in range(100, 110)])
    assert tuned(work)["act"] is None


def test_a_gold_column_that_a_spot_check_found_wrong_cannot_vouch_alone(work, labelled):
    labelled()
    review(work, [(n, "billing", "audit") for n in range(10)])
    assert tuned(work)["act"] == 0.95
    review(work, [(n, "billing" if n else "tech", "audit") for n in range(10)])
    assert [tuned(work)[key] for key in ("act", "key_in_doubt")] == [None, True]


def test_yes_and_no_get_their_own_thresholds_where_that_helps(work, jev):
    chance = random.Random(0)
    p_yes = [round(chance.random(), 2) for _ in range(600)]
    jev.answer = lambda state, question: p_yes[int(state["text"])]
    # Every no is right, and a yes only above 0.9.
    work.rows([{"id": n, "text": n, "gold": "yes" if p > 0.9 else "no"} for n, p in enumerate(p_yes)])
    work.spec(questions={"urgent": URGENT | GOLD})
    urgent = hunch.tune("triage.yml", 0.05, write=True).questions["urgent"]
    assert urgent.act["no"] < 0.7 < 0.85 < urgent.act["yes"]
    assert hunch.load_spec("triage.yml")["questions"]["urgent"]["act"] == urgent.act


def test_a_multi_has_one_threshold_and_a_row_counts_once(work, labelled):
    labelled(lambda n: "refund|login" if n < 200 else "none", question=TOPICS | GOLD)
    assert tuned(work)["act"] == 0.95
    assert tuned(work)["labels"] <= 300


def test_an_escalating_question_is_neither_escalated_nor_written(work, jev, labelled):
    labelled(question=TEAM | GOLD | {"act": 0.9, "escalate": {"model": "jev-1.14.0"}})
    team = tuned(work, "--write")
    assert (team["act"], team["escalates"], team["written"], jev.received) == (0.95, True, False, 300)


def test_a_unions_threshold_goes_to_every_branch(work, labelled):
    labelled().unlink()
    for name, where in (("low", "id < 50"), ("high", "id >= 50")):
        work.spec(name, where=where, questions={"team": TEAM | GOLD})
    work.spec("all", union=["low", "high"], question="team")
    assert set(hunch.tune(".").questions) == {"high.team", "low.team"}
    hunch.tune(".", node="all", write=True)
    assert [hunch.load_spec(f"{n}.yml")["questions"]["team"]["act"] for n in ("low", "high")] == [0.95, 0.95]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--max-error", "5"], 2, "--max-error"),
        (["--question", "teem"], 1, "did you mean 'team'"),
        (["--write", "--model", "jev-1.14.0"], 1, "the spec's own engine"),
    ],
)
def test_a_mistake_costs_nothing(work, jev, labelled, flags, code, message):
    labelled()
    assert message in work.hunch("tune", "triage.yml", *flags, code=code).err
    assert jev.received == 0


def test_tuning_a_union_asks_only_about_rows_with_gold(work, jev):
    work.rows([{"id": n, "text": f"row {n}", "gold": "" if n % 10 else "tech"} for n in range(100)])
    unsure = TEAM | GOLD | {"act": 1, "escalate": {"model": "jev-1.14.0"}}
    for name, where in (("low", "id < 50"), ("high", "id >= 50")):
        work.spec(name, where=where, questions={"team": unsure})
    work.spec("all", union=["low", "high"], question="team")
    assert (hunch.tune(".", node="all").questions["team"].labels, jev.received) == (10, 10)
