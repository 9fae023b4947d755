"""`compare`: several engines or specs on the same gold rows, and the cheapest that is not measurably worse."""

from collections.abc import Mapping, Sequence
from itertools import combinations, compress
from operator import contains
from statistics import median

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hunch.errors import UsageError
from hunch.evaluate.gold import Gold, gold_of
from hunch.evaluate.labelled import score_labelled
from hunch.evaluate.row_cost import RowCost
from hunch.evaluate.scored import Coded, Scored
from hunch.labels.reviews_file import read_reviews
from hunch.runner.budget import Budget
from hunch.runner.job import Job
from hunch.runner.session import Progress, Session
from hunch.runner.setup import Options, set_up
from hunch.spec.model import YES, Judgment, Project
from hunch.spec.overrides import with_redaction_of
from hunch.stats.compare import SIGNIFICANCE, fixed_and_broken, holm, sign_test
from hunch.stats.rates import Bools, Estimate, paired_difference, rate, weights_or_ones
from hunch.stats.scores import calibration_with_refusals
from hunch.store.answers import Spend, total_spend


class Standing(Struct, frozen=True, kw_only=True):
    """One candidate on one question."""

    accuracy: Estimate
    calibration_error: float
    # The share routed to act; None without `act`.
    automated: float | None
    # Its accuracy less the best one's, and the corrected p-value of that. None for the best.
    behind: Estimate | None = None
    p: float | None = None
    worse: bool = False


class QuestionComparison(Struct, frozen=True):
    rows: int
    best: str
    candidates: dict[str, Standing]


class Price(Struct, frozen=True):
    # USD; None when it is unknown.
    cost_per_1000: float | None
    # The median for a request of this command; None when every answer was cached.
    seconds: float | None


class CompareReport(Struct, frozen=True, kw_only=True):
    judgment: str
    candidates: dict[str, Price]
    questions: dict[str, QuestionComparison]
    # None when each candidate is measurably worse on some question.
    recommended: str | None
    asked: Spend


class Candidates:
    """Making one lints them all, so that nothing is paid if any cannot run."""

    def __init__(
        self,
        project: Project,
        options: Options,
        models: Sequence[str],
        others: Mapping[str, Project],
        node: str | None,
    ) -> None:
        self.judgment = project.one_judgment(node)
        self._setup = setup = set_up(project, replace(options, model=None))
        own = Job(setup, [self.judgment.name])
        self.warnings = own.warnings
        self.jobs: dict[str, tuple[Job, str]] = {}
        if others or len(set(models)) < 2:
            engines = dict.fromkeys(each.model for each in own.judgments if each.model)
            name = str(project.path) if project.path.name in others else project.path.name
            self.jobs[name if others else ", ".join(engines)] = own, self.judgment.name
        for model in models:
            on_model = set_up(project, replace(options, model=model), setup.store)
            self.jobs[model] = Job(on_model, [self.judgment.name], own.sources), self.judgment.name
        for label, other in others.items():
            name = (
                self.judgment.name if self.judgment.name in other.judgments else other.one_judgment(None).name
            )
            as_written = replace(setup, project=with_redaction_of(other, project))
            rows = {
                root.name: own.sources.get(root.name, own.sources[own.judgments[0].name])
                for root in other.roots
            }
            self.jobs[label] = Job(as_written, [name], rows), name
        if len(self.jobs) < 2:
            raise UsageError(
                "there is nothing to compare: give --model for other engines, or --spec for other specs"
            )

    def compare(self, progress: Progress | None = None) -> CompareReport:
        budget, reviews = Budget(self._setup.cap), read_reviews(self.judgment.reviews)
        scored, prices, spent = {}, {}, []
        for label, (job, name) in self.jobs.items():
            session, cost = Session(self._setup.store, budget, progress), RowCost(job)
            session.latencies = []
            scored[label] = score_labelled(job, session, {name: reviews}, cost.counted)[name]
            prices[label] = Price(
                cost.per_thousand(), median(session.latencies) if session.latencies else None
            )
            spent.append(session.total)
        golds = {label: gold_of(each, reviews) for label, each in scored.items()}
        questions = {
            name: compared
            for name in _shared_questions(self.judgment, scored)
            if (compared := _compared({label: each[name] for label, each in golds.items()}))
        }
        if not questions:
            raise UsageError(
                "no question that all candidates ask has gold on rows that they all judge; "
                "set `gold`, or give verdicts with `hunch review`"
            )
        return CompareReport(
            judgment=self.judgment.name,
            candidates=prices,
            questions=questions,
            recommended=_cheapest_adequate(prices, questions),
            asked=total_spend(spent),
        )


def _shared_questions(judgment: Judgment, scored: Mapping[str, Scored]) -> list[str]:
    return [q.name for q in judgment.questions if all(q.name in each.questions for each in scored.values())]


def _compared(golds: Mapping[str, Gold]) -> QuestionComparison | None:
    truth = _common_gold(list(golds.values()))
    if not truth:
        return None
    hits, standings = {}, {}
    for label, gold in golds.items():
        hits[label], standings[label] = _standing(gold, truth)
    best = max(standings, key=lambda label: standings[label].accuracy.value)
    # The best is picked after the fact, so every pair counts as a comparison.
    pairs = {(a, b): fixed_and_broken(hits[a], hits[b]) for a, b in combinations(golds, 2)}
    corrected = dict(zip(map(frozenset, pairs), holm([sign_test(*counts) for counts in pairs.values()])))
    for label in golds.keys() - {best}:
        fixed, broken = fixed_and_broken(hits[best], hits[label])
        p = corrected[frozenset((label, best))]
        behind = paired_difference(fixed, broken, len(truth))
        standings[label] = replace(
            standings[label], behind=behind, p=p, worse=p < SIGNIFICANCE and broken > fixed
        )
    return QuestionComparison(len(truth), best, standings)


def _common_gold(golds: Sequence[Gold]) -> dict[str, frozenset[str]]:
    """By id, for the rows that all judge and none learnt from. A verdict on any version's text beats the key."""
    truth: dict[str, frozenset[str]] = {}
    for gold, rows in [*((g, g.known) for g in reversed(golds)), *((g, g.reviewed) for g in reversed(golds))]:
        meanings = [frozenset(_meaning(gold, each) for each in labels) for labels in gold.labels.values]
        truth.update(zip(compress(gold.key.scored.ids, rows), Coded(gold.labels.codes, meanings).cells(rows)))
    for gold in golds:
        for row in truth.keys() - compress(gold.key.scored.ids, ~(gold.excluded | gold.learnt)):
            del truth[row]
    return truth


def _meaning(gold: Gold, label: str) -> str:
    """A level stays the same when only its text changes."""
    return label.partition(":")[0] if gold.key.answers.question.type == "score" else label


def _standing(gold: Gold, truth: Mapping[str, frozenset[str]]) -> tuple[Bools, Standing]:
    scored, answers = gold.key.scored, gold.key.answers
    rows = np.fromiter(map(dict(zip(scored.ids, range(scored.size))).__getitem__, truth), np.intp)
    # The code of a refusal is that of the last.
    said = Coded(answers.label, [*(_meaning(gold, each) for each in answers.question.labels), ""]).cells(rows)
    hits = np.fromiter(map(contains, truth.values(), said), bool)
    weights = weights_or_ones(scored.weights, scored.size)[rows]
    stated, observed = answers.confidence[rows], hits
    if answers.question.type == "noul":
        stated, observed = answers.p_yes[rows], np.array([YES in labels for labels in truth.values()])
    return hits, Standing(
        accuracy=rate(hits, weights),
        calibration_error=calibration_with_refusals(stated, observed, weights, answers.answered[rows]).error,
        automated=rate(answers.acted[rows], weights).value if answers.question.act else None,
    )


def _cheapest_adequate(
    prices: Mapping[str, Price], questions: Mapping[str, QuestionComparison]
) -> str | None:
    def rank(label: str) -> tuple[bool, float, float]:
        cost = prices[label].cost_per_1000
        return (
            cost is None,
            round(cost or 0, 9),
            -sum(q.candidates[label].accuracy.value for q in questions.values()),
        )

    adequate = [
        label for label in prices if not any(each.candidates[label].worse for each in questions.values())
    ]
    return min(adequate, key=rank, default=None)
