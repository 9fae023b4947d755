"""`test` never passes, or shows a figure, on evidence that does not support it."""

import numpy as np
import pytest

import hunch
from hunch.engines.base import Engine
from hunch.evaluate.gold import Key
from hunch.evaluate.scored import score
from hunch.labels.reviews import Matched, Verdict
from hunch.runner.job import Job
from hunch.runner.setup import Options, set_up
from hunch.spec.load import read_project
from tests.evaluate.scripted import project, question_result, review, scripted
from tests.workspace import LEVEL, TEAM, TOPICS, URGENT


@pytest.mark.parametrize(
    ("rows", "question", "check", "reason"),
    [
        ([(0.9, "")], {}, "min_accuracy", "the column 'gold' is empty"),
        ([(0.9, "yes")], {"gold": "glod"}, "min_accuracy", "no gold column 'glod'"),
        ([], {}, "min_accuracy", "there are no rows"),
        ([(0.6, "yes")], {"act": 0.9}, "min_act_accuracy", "no row with gold was routed to act"),
        ([(0.6, "yes")], {}, "min_act_accuracy", "has no `act`"),
        ([(0.9, "yes")], {}, "min_auroc", "both yes and no"),
        ([(0.1, "no")], {"act": 0.9}, "min_recall", "no row's gold is yes"),
        ([(0.1, "ja"), (0.1, "0")], {}, "min_accuracy", "cannot be read in 1 row"),
        ([(0.9, "billing")], TEAM, "min_auroc", "does not apply"),
    ],
)
def test_a_check_that_cannot_be_evaluated_fails_and_says_why(work, jev, rows, question, check, reason):
    project(work, jev, rows, URGENT | question, {check: 0.5})
    assert reason in work.hunch("test", "triage.yml", code=1).out
    project(work, jev, rows, URGENT | question, {check: 0.5, "severity": "warn"})
    result = question_result(work)
    assert result["unavailable_checks"] == [check]
    assert result["checks"][0]["passed"] is False


@pytest.mark.parametrize("key_reviewed", [False, True])
def test_one_keyed_row_does_not_outweigh_forty_reviewed_as_wrong(work, jev, key_reviewed):
    rows = [(0.9, "yes")] + [(0.9, "")] * 40
    project(work, jev, rows, checks={"min_accuracy": 0.5})
    review(work, rows, [(n, "no", "audit") for n in range(1, 41)] + [(0, "yes", "audit")] * key_reviewed)
    assert question_result(work, code=1)["accuracy"]["value"] == round(1 / 41, 4)


def test_the_estimate_joins_spot_checks_with_settled_disputes(work, jev):
    rows = [(0.9, "yes")] * 340 + [(0.9, "no")] * 45
    project(work, jev, rows)
    audits = [(n, "no" if n < 2 else "yes", "audit") for n in range(60)]
    disputes = [(n, "no" if n < 345 else "yes", "disputed") for n in range(340, 385)]
    review(work, rows, disputes)
    assert question_result(work)["accuracy"]["basis"] == "gold"
    review(work, rows, audits + disputes)
    accuracy = question_result(work)["accuracy"]
    assert [accuracy["value"], *accuracy["ci"]] == pytest.approx([0.958, 0.894, 0.982], abs=0.001)
    assert accuracy["reviewed"] == {
        "agree": {"reviewed": 60, "of": 340},
        "disagree": {"reviewed": 45, "of": 45},
    }
    assert "60 of 340 agreeing" in work.hunch("test", "triage.yml", "--verbose").out


def test_the_interval_narrows_as_the_rows_are_used_up(work, jev):
    rows = [(0.9, "")] * 170
    project(work, jev, rows)
    review(work, rows, [(n, "yes" if n % 10 else "no", "audit") for n in range(150)])
    low, high = question_result(work)["accuracy"]["ci"]
    assert low < 0.9 < high < low + 0.045


def simulated_estimates(path, right, verdicts, times):
    """The estimate after each of many reviews. `verdicts(rng)` gives the kind of each row that is reviewed."""
    job = Job(set_up(read_project(path), Options()))
    key, rng = Key(score(job, job.session(), ["triage"])["triage"], "q"), np.random.default_rng(0)
    for _ in range(times):
        by_row = {
            row: Verdict(
                question="q",
                row_id="",
                state_hash="",
                verdict="labeled",
                labels=(("no", "yes")[int(right[row])],),
                kind=kind,
            )
            for row, kind in verdicts(rng).items()
        }
        yield key.gold(Matched(by_row, [], [])).estimate()


def test_thirty_spot_checks_of_a_nearly_clean_key_cover_the_truth(work, jev):
    path, right = project(work, jev, [(0.9, "yes")] * 400), np.arange(400) >= 2
    found = simulated_estimates(
        path, right, lambda rng: dict.fromkeys(rng.permutation(400)[:30], "audit"), 300
    )
    assert np.mean([each.low <= 0.995 <= each.high for each in found]) >= 0.94


@pytest.mark.parametrize("worked", [60, 120])
def test_reviewing_the_unsure_rows_after_the_spot_checks_does_not_bias_the_estimate(work, jev, worked):
    rows = [(0.6, "")] * 120 + [(0.99, "")] * 280
    right = np.r_[np.arange(120) % 2 == 0, np.arange(280) % 50 > 0]

    def verdicts(rng):
        return dict.fromkeys(range(worked), "uncertain") | dict.fromkeys(rng.permutation(400)[:30], "audit")

    found = list(simulated_estimates(project(work, jev, rows, URGENT | {"act": 0.9}), right, verdicts, 200))
    assert np.mean([each.value for each in found]) == pytest.approx(right.mean(), abs=0.012)
    assert np.mean([each.low <= right.mean() <= each.high for each in found]) >= 0.94


def test_an_engine_that_stops_midway_leaves_no_results(work, jev):
    project(work, jev, [(0.9, "yes")] * 25, checks={"min_accuracy": 0.5})
    work.hunch("test", "triage.yml", "--junit", "report.xml")
    project(work, jev, [(0.9, "yes")] * 100, checks={"min_accuracy": 0.5})
    jev.key = "another"
    assert "PASS" not in work.hunch("test", "triage.yml", "--junit", "report.xml", code=1).out
    assert not [*work.path.glob(".hunch/target/*"), *work.path.glob("*.xml")]


def test_refused_rows_count_as_wrong_here_and_stop_checks_downstream(work, jev):
    jev.answer = scripted
    texts = ["0.9 short", "0.9 " + "long " * 30_000]
    work.rows([{"id": n, "text": text, "gold": "yes"} for n, text in enumerate(texts)])
    question = URGENT | {"gold": "gold"}
    work.spec(
        questions={"q": question},
        metrics={"quiet": {"rule": "q == 'no'"}},
        tests={"q": {"min_accuracy": 0.9}, "quiet": {"max_rate": 0.1}},
    )
    below = {"source": "ref(triage)", "where": "q == 'yes'", "tests": {"r": {"min_accuracy": 0.5}}}
    work.spec("below", questions={"r": question}, **below)
    above, below = work.hunch("test", ".", "--json", code=1).json["judgments"].values()
    assert (above["questions"]["q"]["accuracy"]["value"], above["questions"]["q"]["refused"]) == (0.5, 1)
    assert above["metrics"]["quiet"]["checks"][0]["value"] == 0.5
    assert "refused" in below["questions"]["r"]["checks"][0]["reason"]
    assert "(refused)" in work.hunch("test", ".", "--verbose", code=1).out


@pytest.mark.parametrize(
    ("question", "right", "wrong", "unreadable"),
    [
        (URGENT, ["1.0", " TRUE ", "Y", "1"], ["0", "False", "n"], ["ja", "N/A", "2"]),
        (TEAM, ["Billing", "billing ", "tech|billing"], ["TECH", "sales"], ["N/A"]),
        (LEVEL, ["0", "0.0", "LOW", "0:calm"], ["2", "mid"], ["7", "awful"]),
        (LEVEL | {"criteria": ["1", "2", "3"]}, ["1", "0:1"], ["2"], ["4"]),
        (TOPICS, ["refund", "Login | REFUND"], ["-", "login"], ["refnud"]),
    ],
)
def test_gold_is_mapped_where_plain_and_otherwise_reported(work, jev, question, right, wrong, unreadable):
    path = project(work, jev, [(0.9, gold) for gold in (*right, *wrong, *unreadable, "")], question)
    result = next(iter(hunch.test(path).judgments["triage"].questions.values()))
    assert (result.gold.rows, result.mistakes.total) == (len(right) + len(wrong), len(wrong))
    assert result.gold.unreadable == dict.fromkeys(unreadable, 1)
    assert result.gold.not_offered == dict.fromkeys({"sales"} & set(wrong), 1)
    assert f"{unreadable[0]!r} ×1" in work.hunch("test", path).out


def test_verdicts_that_exclude_or_no_longer_apply_are_counted(work, jev):
    rows = [(0.9, "billing")] * 4
    project(work, jev, [*rows[:3], (0.8, "billing")], TEAM)
    review(work, rows, [(0, "", "audit"), (1, "payments", "audit"), (2, "Tech", ""), (3, "tech", "audit")])
    expected = {"rows": 3, "source": 2, "review": 1, "excluded": 1, "unapplied_verdicts": 2}
    assert question_result(work)["gold"] == expected


def test_rows_that_the_engine_learnt_from_are_left_out(work, jev, monkeypatch):
    path = project(work, jev, [(0.9, "yes"), (0.9, "no")])
    job = Job(set_up(read_project(path), Options()))
    learnt = score(job, job.session(), ["triage"])["triage"].state_hash(0)
    monkeypatch.setattr(Engine, "learnt_from", lambda self: frozenset([learnt]))
    result = question_result(work)
    assert (result["accuracy"]["value"], result["gold"]["learnt"]) == (0, 1)


def test_a_narrow_pass_says_so_and_bound_fails_it(work, jev):
    rows = [(0.9, "yes")] * 9 + [(0.9, "no")]
    project(work, jev, rows, checks={"min_accuracy": 0.9})
    assert (
        "PASS min_accuracy: 90.0% ≥ 90%, but the interval reaches 56" in work.hunch("test", "triage.yml").out
    )
    project(work, jev, rows, checks={"min_accuracy": 0.9, "bound": True})
    assert "FAIL min_accuracy: lower bound 56" in work.hunch("test", "triage.yml", code=1).out


def test_diff_leaves_out_rows_that_an_escalation_engine_learnt_from(work, jev, monkeypatch):
    rows, second = [(0.6, "yes"), (0.6, "no")], {"act": 0.9, "escalate": {"model": "jev-1.14.0"}}
    project(work, jev, rows, URGENT | {"instructions": "Old?"}).rename("old.yml")
    job = Job(set_up(read_project(project(work, jev, rows, URGENT | second)), Options()))
    learnt = frozenset([score(job, job.session(), ["triage"])["triage"].state_hash(0)])
    monkeypatch.setattr(
        Engine, "learnt_from", lambda self: learnt if self.model == "jev-1.14.0" else frozenset()
    )
    [judgment] = work.hunch("diff", "triage.yml", "--against", "old.yml", "--json").json["judgments"]
    assert judgment["questions"][0]["trained_on"] == 1
