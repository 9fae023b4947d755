"""The figures that `test` reports, on answers small enough to work out by hand."""

import pytest

import hunch
from hunch.evaluate.review_rows import review_rows
from hunch.runner.job import Job
from hunch.runner.setup import Options, set_up
from hunch.spec.load import read_project
from tests.evaluate.scripted import judgment_result, project, question_result, review, scripted
from tests.workspace import TEAM, TOPICS, URGENT

ROWS = [(0.9, "yes", "a"), (0.8, "no", "a"), (0.3, "yes", "a"), (0.1, "no", "b"), (0.05, "", "")]


def test_a_yes_no_question(work, jev):
    checks = {"min_accuracy": 0.5, "min_auroc": 0.75, "min_act_accuracy": 1, "max_calibration_error": 0.43}
    project(work, jev, ROWS, URGENT | {"act": {"yes": 0.85, "no": 0.9}}, checks)
    result = question_result(work, "--by", "group")
    assert [check["value"] for check in result["checks"]] == [0.5, 0.75, 1, 0.425]
    assert [result["act"][key] for key in ("automated", "judged", "wrong")] == [0.6, 2, 0]
    assert [result["dial"][3]["yes"][key] for key in ("automated", "wrong")] == [0.5, 0.5]
    assert result["mistakes"]["most_confident"][0] == {"id": "1", "got": "yes", "p": 0.8, "gold": ["no"]}
    assert {name: each["value"] for name, each in result["slices"]["group"].items()} == {"a": 0.3333, "b": 1}


def test_classes_confusions_and_the_majority(work, jev):
    project(work, jev, [(0.9, "billing"), (0.9, "tech"), (0.9, "tech"), (0.2, "tech"), (0.2, "sales")], TEAM)
    result = question_result(work)
    assert [result["classes"]["tech"][key]["value"] for key in ("precision", "recall", "f1")] == [
        0.5,
        0.3333,
        0.4,
    ]
    assert result["confusion"][0] == {"gold": "tech", "got": "billing", "rows": 2}
    assert {"gold": None, "got": "tech", "rows": 1} in result["confusion"]
    assert (result["majority"]["label"], result["majority"]["value"]) == ("tech", 0.6)


def test_weights_apply_to_accuracy_and_metrics(work, jev):
    weights = {"by": "group", "population": {"a": 0.25, "b": 0.75}}
    project(work, jev, ROWS[:4], weights=weights, metrics={"loud": {"rule": "q == 'yes'"}})
    result = judgment_result(work)
    assert result["questions"]["q"]["accuracy"]["value"] == round(0.25 / 3 + 0.75, 4)
    assert result["metrics"]["loud"]["rate"] == round(0.25 * 2 / 3, 4)


def test_recall_is_held_to_its_lower_bound_and_names_the_lowest_threshold(work, jev):
    rows = [(0.9, "yes")] * 40 + [(0.3, "yes")] * 10 + [(0.1, "no")] * 50
    project(work, jev, rows, URGENT | {"act": 0.6}, {"min_recall": 0.8})
    recall = question_result(work, code=1)["recall"]
    assert (recall["at_act"]["value"], recall["at_act"]["read"]) == (0.8, 0.4)
    assert (recall["lowest_act"]["threshold"], recall["lowest_act"]["read"]) == (0.9, 0.5)


@pytest.mark.parametrize("baseline", ["group == 'a'", {"match": "^a", "columns": "group"}])
def test_a_baseline_that_the_model_does_not_beat(work, jev, baseline):
    project(work, jev, ROWS, URGENT | {"baseline": baseline})
    found = question_result(work)["baseline"]
    assert [found[key] for key in ("said_yes", "accuracy", "recall", "precision")] == [3, 0.75, 1, 0.6667]
    assert "does NOT beat" in work.hunch("test", "triage.yml", "--verbose").out


def test_a_multi_is_scored_on_whole_sets(work, jev):
    rows = [(0.9, "refund|login"), (0.9, "refund"), (0.1, "-"), (0.1, "")]
    project(work, jev, rows, TOPICS, {"min_accuracy": 0.7}, metrics={"both": {"rule": "q == 'refund|login'"}})
    multi = judgment_result(work, code=1)["multi"]["q"]
    assert [multi[key] for key in ("gold_rows", "exact_set_accuracy", "mean_overlap")] == [3, 0.6667, 0.8333]
    project(work, jev, rows[:3], TOPICS, metrics={"both": {"rule": "q == 'refund|login'"}})
    assert judgment_result(work)["metrics"]["both"]["false_alarms"]["rate"] == 0.5


def test_a_metric_on_answers_on_gold_and_by_group(work, jev):
    rows = [(0.9, "yes", "a")] * 18 + [(0.9, "no", "a")] * 2 + [(0.1, "no", "b")] * 19 + [(0.1, "yes", "")]
    checks = {"max_rate": 0.5, "max_missed": 0.05, "max_false_alarms": 0.1, "higher": ["a", "b"]}
    metrics = {"loud": {"rule": "q == 'yes' and q_p > 0.8", "by": "group"}}
    project(work, jev, rows, metrics=metrics, tests={"loud": checks})
    metric = judgment_result(work)["metrics"]["loud"]
    assert [check["value"] for check in metric["checks"]][:3] == [0.5, 0.05, 0.1]
    assert (metric["gold"]["basis"], metric["no_group"], metric["higher"]["gold"]["difference"]) == (
        "census",
        1,
        0.9,
    )
    assert "a minus b: 100.0%" in work.hunch("test", "triage.yml").out
    project(work, jev, rows, metrics=metrics, tests={"loud": {"higher": ["a", "c"]}})
    assert "no row has group = 'c'" in work.hunch("test", "triage.yml", code=1).out


def test_a_metric_without_full_gold_uses_spot_checks_and_keeps_the_disputed_rows(work, jev):
    rows = [(0.1, "")] * 80 + [(0.1, "yes")] * 20
    project(work, jev, rows, metrics={"loud": {"rule": "q == 'yes'"}}, tests={"loud": {"max_missed": 0.1}})
    assert judgment_result(work, code=1)["metrics"]["loud"]["unavailable_checks"] == ["max_missed"]
    review(work, rows, [(n, "no", "audit") for n in range(10)])
    assert judgment_result(work, code=1)["metrics"]["loud"]["missed"]["rate"] == 0.2


def test_order_stability_needs_no_gold_and_is_paid_for_once(work, jev):
    settings = {"sample": 4, "permutations": 1, "max_flip_rate": 0.1}
    project(work, jev, [(0.9, "")] * 10, TEAM, {"order_stability": settings})
    order = question_result(work, code=1)["order_stability"]
    assert [order[key] for key in ("rows", "flips", "rate", "movement")] == [4, 4, 1, 0.8]
    question_result(work, "--max-cost", "0", code=1)
    assert jev.received == 14


def test_examples_ignore_where_and_only_errors_fail(work, jev):
    examples = [
        {"name": "loud", "row": {"text": "0.9"}, "expect": {"q": True}},
        {"name": "quiet", "row": {"text": "0.8"}, "expect": {"q": "no"}, "severity": "warn"},
    ]
    path = project(work, jev, ROWS, where="group == 'a'", examples=examples)
    assert "WARN quiet: q is yes (0.80), expected no" in work.hunch("test", path).out
    assert hunch.test(path).assessment == "warning"
    project(work, jev, ROWS, examples=[examples[1] | {"severity": "error"}])
    assert not hunch.test(path).passed


def test_a_tree_is_tested_whole_or_by_node(work, jev):
    project(work, jev, [(0.9, "billing"), (0.8, "login"), (0.2, "login")], URGENT | {"gold": None})
    work.spec(questions={"q": URGENT})
    for name, side, options in (("left", "yes", ["billing", "tech"]), ("right", "no", ["sales", "login"])):
        team = TEAM | {"criteria": dict.fromkeys(options), "gold": "gold"}
        work.spec(name, source="ref(triage)", where=f"q == '{side}'", chain=True, questions={"team": team})
    work.spec("tree", union=["left", "right"], question="team")
    jev.answer = scripted
    judgments = hunch.test(".").judgments
    assert judgments["tree"].questions["team"].accuracy.value == pytest.approx(2 / 3)
    assert judgments["left"].questions["team"].gold.not_offered == {"login": 1}
    assert list(hunch.test(".", node="left").judgments) == list(hunch.test("left.yml").judgments) == ["left"]

    job = Job(set_up(read_project(work.path), Options()))
    tree = review_rows(job, "tree").scored
    assert tree.questions["team"].probabilities[2].tolist() == pytest.approx([0, 0, 0.2, 0.8])
    assert tree.states.at([2, 0]) == ['{"text": "0.2 #2"}', '{"text": "0.9 #0"}']
