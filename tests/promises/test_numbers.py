"""Figures worked out by hand, against what the commands report."""

import json
import re
from hashlib import sha256

import pytest

import hunch
from tests.doubles.services import serving
from tests.evaluate.scripted import judgment_result, project, question_result, review
from tests.workspace import LEVEL, TEAM, URGENT

# Weights of 1/3 in group a, and 3 in group b.
SKEWED = [(0.9, "yes", "a"), (0.8, "no", "a"), (0.3, "yes", "a"), (0.1, "no", "b")]
WEIGHTS = {"by": "group", "population": {"a": 0.25, "b": 0.75}}


def by_hash(ids):
    return sorted(ids, key=lambda each: sha256(str(each).encode()).digest())


@pytest.mark.parametrize(
    ("question", "given", "decided"),
    [
        (URGENT, 0.5, ("yes", 0.5, 0)),
        (URGENT, 0.49, ("no", 0.51, 0.02)),
        (TEAM | {"none": "Neither"}, [0.3, 0.6, 0.1], ("tech", 0.6, 0.3)),
        (LEVEL, [0.2, 0.3, 0.5], ("2:high", 0.5, 0.2)),
    ],
)
def test_label_confidence_and_margin(work, jev, question, given, decided):
    jev.answer = lambda state, asked: given
    answer = hunch.judge(work.spec(questions={"q": question}), text="x")["q"]
    assert (answer["label"], answer["p"], answer["margin"]) == pytest.approx(decided)


@pytest.mark.parametrize(
    ("where", "path"),
    [
        ("team in ['billing', 'tech']", 0.9),
        ("team == 'billing' and urgent == 'yes'", 0.56),
        ("team == 'billing' or urgent == 'yes'", 0.94),
        ("team == 'billing' or id == 1", 1),
        ("team == 'billing' and (urgent == 'no' or id == 1)", 0.7),
    ],
)
def test_a_path_adds_up_every_combination_that_passes(work, jev, where, path):
    jev.answer = lambda state, question: 0.8 if question["type"] == "noul" else [0.7, 0.2, 0.1]
    work.rows(1)
    work.spec(questions={"team": TEAM | {"none": "Neither"}, "urgent": URGENT})
    work.spec("below", source="ref(triage)", where=where, chain=True, questions={"more": URGENT})
    work.hunch("run", ".")
    [row] = work.table("below")
    assert (row["_path_p"], row["more_p"]) == (path, round(0.8 * path, 3))


def test_a_route_is_decided_before_rounding(work, jev):
    project(work, jev, [(0.91, "")])
    keys = {"source": "ref(triage)", "where": "q == 'yes'", "chain": True}
    jev.answer = lambda state, question: 0.91 if question["type"] == "noul" else [0.89, 0.11]
    work.spec("below", questions={"team": TEAM | {"act": 0.81}}, **keys)
    work.hunch("run", ".")
    assert [(row["team_p"], row["team_route"]) for row in work.table("below")] == [(0.81, "review")]


def test_weights_come_from_the_whole_source_and_a_sample_comes_before_where(work, jev):
    project(work, jev, SKEWED, weights=WEIGHTS, where="id in [1, 3]")
    work.hunch("run", "triage.yml")
    assert [row["_w"] for row in work.table()] == pytest.approx([1 / 3, 3], abs=1e-4)
    sampled = by_hash(range(4))[:3]
    project(work, jev, SKEWED, weights=WEIGHTS, where=f"id != {sampled[0]}")
    assert judgment_result(work, "--sample", 3)["rows"] == 2
    project(work, jev, SKEWED, weights=WEIGHTS)
    weight, right = [1 / 3, 1 / 3, 1 / 3, 3], [1, 0, 0, 1]
    expected = sum(weight[n] * right[n] for n in sampled) / sum(weight[n] for n in sampled)
    assert question_result(work, "--sample", 3)["accuracy"]["value"] == round(expected, 4)


def test_which_figures_are_weighted(work, jev):
    question = URGENT | {"act": 0.8, "baseline": "group == 'a'"}
    project(work, jev, SKEWED, question, {"min_act_accuracy": 0.9}, weights=WEIGHTS)
    result = question_result(work)
    assert result["weighted"] is True
    assert result["calibration_error"] == round((0.1 + 0.8 + 0.7) / 12 + 0.1 * 0.75, 4)
    assert result["checks"][0]["value"] == round(10 / 11, 4)
    assert [entry["threshold"] for entry in result["dial"]] == [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    assert [result["dial"][3][side]["automated"] for side in ("yes", "no")] == [0.1667, 0.75]
    assert (result["baseline"]["accuracy"], result["recall"]["at_act"]["read"]) == (0.9167, 0.25)
    assert (result["auroc"], result["baseline"]["auroc"]) == (0.75, 0.75)
    assert [result["act"][key] for key in ("automated", "judged", "wrong")] == [0.75, 3, 0.3333]


def test_a_weighted_metric_reports_its_effective_rows(work, jev):
    project(work, jev, SKEWED, weights=WEIGHTS, metrics={"loud": {"rule": "q == 'yes'"}})
    metric = judgment_result(work)["metrics"]["loud"]
    assert metric["effective_rows"] == pytest.approx(16 / (9 + 1 / 3), abs=0.05)
    assert (metric["gold_rate"]["rate"], metric["missed"]["rate"]) == (0.1667, 0.1)


def test_a_row_that_accepts_both_answers_is_in_both_classes(work, jev):
    project(work, jev, [(0.9, "yes"), (0.6, "yes|no"), (0.7, "no")])
    assert question_result(work)["auroc"] == (1 + 1 + 0.5 + 0) / 4


def test_acting_on_rows_without_gold_gives_no_error_rate(work, jev):
    project(work, jev, [(0.95, ""), (0.6, "yes")], URGENT | {"act": 0.9})
    result = question_result(work)
    assert [result["act"][key] for key in ("automated", "judged", "wrong")] == [0.5, 0, None]
    assert result.get("auroc") is None


def test_an_estimate_says_what_was_reviewed_and_is_what_the_check_reads(work, jev):
    rows = [(0.9, "yes")] * 16 + [(0.9, "no")] * 4
    project(work, jev, rows, checks={"min_accuracy": 0.7})
    review(
        work,
        rows,
        [(n, "yes" if n else "no", "audit") for n in range(4)]
        + [(n, "yes" if n > 17 else "no", "disputed") for n in range(16, 20)],
    )
    result = question_result(work)
    assert result["accuracy"]["value"] == result["checks"][0]["value"] == 0.7
    assert result["accuracy"]["reviewed"] == {
        "agree": {"reviewed": 4, "of": 16},
        "disagree": {"reviewed": 4, "of": 4},
    }
    shown = work.hunch("test", "triage.yml", "--verbose").out
    assert all(figure in shown for figure in ("70.0%", "85.0%", "80.0%")), shown


def test_rows_that_are_all_reviewed_leave_no_interval(work, jev):
    rows = [(0.9, "")] * 4
    project(work, jev, rows)
    review(work, rows, [(n, "yes" if n else "no", "audit") for n in range(4)])
    accuracy = question_result(work)["accuracy"]
    assert (accuracy["ci"], accuracy["reviewed"]) == ([0.75, 0.75], {"random": {"reviewed": 4, "of": 4}})


def test_option_orders_are_the_reverse_and_then_fixed_shuffles(work, jev):
    question = TEAM | {"criteria": dict.fromkeys("abcd"), "none": "Neither"}
    project(work, jev, [(0.9, "")] * 6, question, {"order_stability": {"sample": 2, "permutations": 3}})
    work.hunch("run", "triage.yml")
    jev.reset()
    question_result(work)
    assert {name for request in jev.requests for name in request["questions"]} == {"q~p1", "q~p2", "q~p3"}
    sent = [asked for request in jev.requests for asked in request["questions"].values()]
    assert {"".join(asked["criteria"]).replace("none_of_these", "e") for asked in sent} == {
        "edcba",
        "cbdea",
        "acdeb",
    }
    assert {request["state"]["text"] for request in jev.requests} == {
        f"0.9 #{n}" for n in by_hash(range(6))[:2]
    }


def test_order_stability_defaults_to_100_rows_and_two_orders_without_a_limit(work, jev):
    project(work, jev, [(0.9, "")] * 101, TEAM, {"order_stability": {}})
    result = question_result(work)
    assert (
        result["order_stability"]["rows"],
        result["order_stability"]["permutations"],
        result["checks"],
    ) == (100, 2, [])


def test_on_gold_a_metric_keeps_an_acceptable_answer_and_else_takes_the_first_by_name(work, jev):
    question = TEAM | {"criteria": dict.fromkeys(["tech", "sales", "billing"])}
    metrics = {name: {"rule": f"q == '{name}' and q_p == 1"} for name in question["criteria"]}
    project(work, jev, [(0.6, "billing|tech"), (0.6, "sales|billing")], question, metrics=metrics)
    found = judgment_result(work)["metrics"]
    assert {name: each["gold_rate"]["count"] for name, each in found.items()} == {
        "tech": 1,
        "sales": 0,
        "billing": 1,
    }


@pytest.mark.parametrize(("each", "code"), [(3, 1), (30, 0)])
def test_higher_needs_enough_rows_and_small_groups_are_flagged(work, jev, each, code):
    rows = [(p, "", group) for p, group in zip([0.9, 0.9, 0.1, 0.9, 0.1, 0.1], "aaabbb")] * (each // 3)
    project(
        work,
        jev,
        rows,
        metrics={"loud": {"rule": "q == 'yes'", "by": "group"}},
        tests={"loud": {"higher": ["a", "b"]}},
    )
    assert judgment_result(work, code=code)["metrics"]["loud"]["higher"]["difference"] == 0.3333
    assert ("few rows" in work.hunch("test", "triage.yml", code=code).out) == (each < 10)


def test_a_choices_movement_follows_the_old_label_and_diff_ignores_weights(work, jev):
    project(work, jev, [(0.9, "billing", "a"), (0.9, "tech", "a"), (0.2, "tech", "b")], TEAM, weights=WEIGHTS)
    work.hunch("run", "triage.yml")
    jev.answer = lambda state, question: [0.55, 0.45]
    [found] = work.hunch("diff", "triage.yml", "--model", "jev-1.14.0", "--json").json["judgments"][0][
        "questions"
    ]
    assert found["movement"] == pytest.approx({"mean": -0.35, "mean_absolute": 0.35})
    assert (found["gold"]["old_accuracy"], found["gold"]["new_accuracy"]) == pytest.approx((2 / 3, 1 / 3))
    assert (found["flips"], found["noise"]) == (1, 0)


def test_the_writer_sees_at_most_60_short_mistakes_from_the_teaching_half(work, jev, monkeypatch):
    jev.answer = lambda state, question: 0.9
    work.rows([{"id": n, "text": f"({n}) " + "ж" * 400, "gold": "no"} for n in range(150)])
    work.spec(questions={"q": URGENT | {"gold": "gold"}})
    teaching = {n for n in range(150) if sha256(json.dumps(["split", str(n)]).encode()).digest()[3] % 2 == 0}
    with serving("deepseek:deepseek-flash", monkeypatch) as writer:
        report = work.hunch("suggest", "triage.yml", "--json").json
    assert (report["teaching_rows"], report["judging_rows"]) == (len(teaching), 150 - len(teaching))
    assert [(sent["temperature"], sent["max_tokens"]) for sent in writer.requests] == [(0.7, 32_000)] * 3
    shown = re.findall(r"\((\d+)\) (ж+)", writer.prompts[0])
    assert len(shown) == 60 and all(int(n) in teaching and len(text) < 300 for n, text in shown)


def test_compile_expects_undecided_rows_to_pass_as_the_decided_ones_did(work, jev):
    rows = [(0.9, ""), (0.1, ""), (0.1, ""), (0.1, "")]
    work.hunch("run", project(work, jev, rows))
    project(work, jev, rows * 2)
    work.spec("below", source="ref(triage)", where="q == 'yes'", questions={"team": TEAM})
    below = work.hunch("compile", ".", "--json").json["judgments"][1]
    assert (below["rows"], below["undecided_rows"]) == (5, 4)
    assert below["expected_cost"] == pytest.approx(below["to_ask"]["cost"] * 2 / 5)


def test_compile_names_rows_near_the_limit_and_their_largest_column(work):
    sizes = [102_000] + [103_000] * 7
    work.rows([{"id": f"row-{n}", "subject": n, "body": "x" * size} for n, size in enumerate(sizes)])
    shown = work.hunch("compile", work.spec(state=["subject", "body"])).out
    named = [line for line in shown.splitlines() if re.search(r"row-\d.*body", line)]
    assert len(named) == 5 and "row-0" not in "".join(named)
