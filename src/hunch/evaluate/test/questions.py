"""One question, or one multi, measured against its gold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hunch.evaluate.gold import AGREE, DISAGREE, KEYLESS, Gold
from hunch.evaluate.scored import Coded, Scored
from hunch.evaluate.test import results as out
from hunch.evaluate.test.checks import Evidence, checked
from hunch.evaluate.test.results import Figure, interval
from hunch.evaluate.test.yes_no import measure_yes_no
from hunch.labels.reviews import NEEDS_CONTEXT
from hunch.labels.spellings import is_placeholder
from hunch.spec.edit import written_act
from hunch.spec.model import NO, NONE_OF_THESE, YES, Question
from hunch.stats import scores
from hunch.stats.rates import rate, rates_by

MOST_LISTED = 12
_STRATA = {AGREE: "agree", DISAGREE: "disagree", KEYLESS: "random"}
_NEED_GOLD = ("min_accuracy", "min_act_accuracy", "max_calibration_error", "min_auroc", "min_recall")
# Unreadable cells tend to be all of one label, such as every `ja`, so the rest are no fair sample.
_MOST_UNREADABLE = 0.05


def mistakes_of(gold: Gold) -> NDArray[np.intp]:
    """The rows whose answer misses the gold, most confident first."""
    rows = np.flatnonzero(gold.known & ~gold.hit)
    return rows[np.argsort(-gold.key.answers.confidence[rows], kind="stable")]


def why_unmeasurable(gold: Gold, columns: Sequence[str]) -> str | None:
    """Why no check can rest on this gold."""
    key, column = gold.key, gold.key.answers.question.gold
    strange = sum(rows for cell, rows in key.unreadable.items() if not is_placeholder(cell))
    if strange > _MOST_UNREADABLE * (strange + key.known.sum()):
        return f"the gold column {column!r} cannot be read in {strange:,} row{'s' * (strange > 1)}"
    if gold.known.any():
        return None
    if gold.dropped:
        return "the engine learnt from every row that has gold"
    if gold.excluded.any():
        return "reviewers excluded every row that had gold"
    if column is None:
        return "no gold: name a `gold` column, or run `hunch review`"
    return (
        f"no gold: the column {column!r} is empty"
        if column in columns
        else f"there is no gold column {column!r}"
    )


def measure_question(
    gold: Gold, slices: Mapping[str, Coded], *, all_rows: bool
) -> tuple[dict[str, Any], dict[str, Evidence]]:
    """Fields of `QuestionResult`, and evidence for checks. `all_rows`: none were sampled or filtered out."""
    answers = gold.key.answers
    question = answers.question
    declines = (
        question.labels.index(NONE_OF_THESE) if NONE_OF_THESE in question.labels else len(question.labels)
    )
    fields: dict[str, Any] = {
        "type": question.type,
        "rows": len(answers.label),
        "gold": _gold_counts(gold, all_rows),
        "act": _acting(gold),
        "refused": int((~answers.answered).sum()),
        "escalated": int(answers.escalated.sum()),
        "declined": int((answers.label == declines).sum()),
        "needs_context": sum(verdict.verdict == NEEDS_CONTEXT for verdict in gold.matched.by_row.values()),
    }
    evidence: dict[str, Evidence] = {}
    if gold.known.any():
        measured = _Measured(gold)
        fields |= measured.fields(slices)
        evidence = measured.evidence
        if question.type == "noul":
            more, shown = measure_yes_no(gold)
            fields, evidence = fields | more, evidence | shown
    return fields, evidence


def without_gold(reason: str | None) -> dict[str, Evidence]:
    return dict.fromkeys(_NEED_GOLD, reason) if reason else {}


def _gold_counts(gold: Gold, all_rows: bool) -> out.GoldCounts:
    def commonest(cells: Counter[str]) -> dict[str, int]:
        return {cell[:80]: rows for cell, rows in cells.most_common(MOST_LISTED)}

    key = gold.key
    not_offered = gold.known & ~gold.labels.where(frozenset(key.answers.question.labels).intersection)
    return out.GoldCounts(
        rows=int(gold.known.sum()),
        source=int((gold.known & ~gold.reviewed).sum()),
        review=int(gold.reviewed.sum()),
        excluded=int(gold.excluded.sum()),
        unreadable=commonest(key.unreadable),
        unreadable_rows=key.unreadable.total(),
        not_offered=commonest(key.not_offered),
        not_offered_rows=int(not_offered.sum()),
        learnt=gold.dropped,
        unapplied_verdicts=len(gold.matched.unusable) + (len(gold.matched.detached) if all_rows else 0),
    )


def _acting(gold: Gold) -> out.Acting | None:
    answers = gold.key.answers
    if not answers.question.act:
        return None
    automated, wrong = rate(answers.acted), rate(~gold.hit[answers.acted & gold.known])
    return out.Acting(
        threshold=written_act(answers.question.act),
        automated=automated.value,
        automated_ci=interval(automated),
        judged=wrong.rows,
        wrong=wrong.value if wrong.rows else None,
        wrong_ci=interval(wrong) if wrong.rows else None,
    )


class _Measured:
    """The figures that every type of question has, over its rows with gold."""

    def __init__(self, gold: Gold) -> None:
        self.evidence: dict[str, Evidence] = {}
        self._gold, self._answers, self._rows = gold, gold.key.answers, gold.known
        self._question: Question = self._answers.question
        self._hit, self._weights = gold.hit[gold.known], gold.weights()[gold.known]
        self._label, self._confidence = self._answers.label[gold.known], self._answers.confidence[gold.known]

    def fields(self, slices: Mapping[str, Coded]) -> dict[str, Any]:
        self.evidence["min_act_accuracy"] = self._act_accuracy()
        return {
            "spot_checks": int(self._gold.audited.sum()),
            "weighted": self._gold.key.scored.weights is not None,
            "accuracy": self._accuracy(),
            **self._calibration(),
            "confidence_auroc": self._confidence_auroc(),
            "dial": self._dial(),
            **self._classes(),
            "slices": {name: self._slices(column) for name, column in slices.items()},
            "mistakes": self._mistakes(),
        }

    def _accuracy(self) -> out.Accuracy:
        gold, key = self._gold, self._gold.key
        on_gold, estimate = rate(self._hit, self._weights), gold.estimate()
        headline = self.evidence["min_accuracy"] = estimate or on_gold
        keyed = key.known & ~gold.learnt
        on_key = rate(key.agrees[keyed], gold.weights()[keyed])
        strata = estimate.strata if estimate else {}
        return out.Accuracy(
            value=headline.value,
            ci=interval(headline),
            basis="estimate" if estimate else "gold",
            reviewed={
                _STRATA[code]: out.Reviewed(reviewed=s.reviewed, of=s.rows) for code, s in strata.items()
            }
            or None,
            on_gold=Figure.of(on_gold) if estimate else None,
            on_key=Figure.of(on_key) if on_key.rows and gold.reviewed.any() else None,
        )

    def _act_accuracy(self) -> Evidence:
        acted = self._answers.acted[self._rows]
        if not self._question.act:
            return "the question has no `act`"
        if not acted.any():
            return "no row with gold was routed to act"
        return rate(self._hit[acted], self._weights[acted])

    def _calibration(self) -> dict[str, Any]:
        stated, observed = self._confidence, self._hit
        if self._question.type == "noul":
            stated, observed = self._answers.p_yes[self._rows], self._gold.accepts(YES)[self._rows]
        found = scores.calibration_with_refusals(stated, observed, self._weights, self._label >= 0)
        error = self.evidence["max_calibration_error"] = found.error
        bins = [
            out.Bin(
                start=b.start,
                end=b.end,
                rows=b.observed.rows,
                stated=b.stated,
                observed=Figure.of(b.observed),
            )
            for b in found.bins
        ]
        return {"calibration_error": error, "reliability": bins}

    def _confidence_auroc(self) -> dict[str, Figure]:
        own = self._answers.p[self._rows]
        if np.array_equal(own, self._confidence):
            return {}
        both = {"chained": self._confidence, "own": own}
        found = {name: scores.auroc(each[self._hit], each[~self._hit]) for name, each in both.items()}
        return {name: Figure.of(each) for name, each in found.items() if each}

    def _dial(self) -> list[out.DialEntry]:
        def steps(only: Any = None) -> list[dict[str, Any]]:
            return [
                {
                    "automated": step.automated.value,
                    "automated_ci": interval(step.automated),
                    "wrong": step.wrong.value,
                    "wrong_ci": interval(step.wrong),
                }
                for step in scores.dial(self._confidence, self._hit, self._weights, only=only)
            ]

        entries = steps()
        for code, side in enumerate((YES, NO) if self._question.type == "noul" else ()):
            for entry, step in zip(entries, steps(self._label == code)):
                entry[side] = out.DialSide(**step)
        return [out.DialEntry(threshold=t, **entry) for t, entry in zip(scores.DIAL_THRESHOLDS, entries)]

    def _classes(self) -> dict[str, Any]:
        labels = self._question.labels
        # Two more codes, which never match: gold that is no option, and a refusal.
        names: list[str | None] = [*labels, None, None]
        wanted = self._gold.single()[self._rows]
        got = np.where(self._label < 0, len(labels) + 1, self._label)
        classes = {
            label: out.ClassResult(
                rows=each.recall.rows,
                predicted=each.precision.rows,
                precision=Figure.of(each.precision) if each.precision.rows else None,
                recall=Figure.of(each.recall) if each.recall.rows else None,
                f1=Figure.of(each.f1),
            )
            for label, each in zip(labels, scores.class_scores(got, wanted, self._weights, size=len(names)))
            if each.recall.rows or each.precision.rows
        }
        commonest, _ = scores.majority(wanted, self._weights * (wanted < len(labels)))
        always = rate(self._gold.accepts(labels[commonest])[self._rows], self._weights)
        return {
            "majority": out.Majority(label=labels[commonest], value=always.value, ci=interval(always)),
            "classes": classes,
            "confusion": [
                out.ConfusionCell(gold=names[cell.gold], got=names[cell.predicted], rows=cell.rows)
                for cell in scores.confusions(got, wanted, size=len(names))
            ],
        }

    def _slices(self, column: Coded) -> dict[str, out.Slice]:
        """The least accurate first."""
        rates = rates_by(column.codes[self._rows], self._hit, self._weights, size=len(column.values))
        found = sorted(zip(column.values, rates), key=lambda pair: (pair[1].value, pair[0]))
        return {name: out.Slice(value=r.value, ci=interval(r), rows=r.rows) for name, r in found if r.rows}

    def _mistakes(self) -> out.Mistakes:
        gold, answers, rows = self._gold, self._answers, mistakes_of(self._gold)
        listed = [
            out.Mistake(
                id=gold.key.scored.ids[row],
                got=answers.label_at(row),
                p=float(answers.confidence[row]),
                gold=gold.labels_at(row),
            )
            for row in rows[:MOST_LISTED].tolist()
        ]
        return out.Mistakes(total=len(rows), most_confident=listed)


def measure_multi(
    scored: Scored, parent: str, options: Sequence[Gold], no_gold: str | None, obstacle: str | None
) -> out.MultiResult:
    rows = np.all([each.known for each in options], axis=0)
    got = np.column_stack([each.key.answers.label[rows] == 0 for each in options])
    found = scores.set_scores(got, got == np.column_stack([each.hit[rows] for each in options]))
    figures: dict[str, Any] = {
        "exact_set_accuracy": found.exact.value,
        "exact_set_ci": interval(found.exact),
        "mean_overlap": found.overlap.value,
        "mean_overlap_ci": interval(found.overlap),
    }
    evidence = no_gold or (found.exact if rows.any() else "no row has gold for every option")
    return out.MultiResult(
        type="multi",
        options=[each.multi.option for each in scored.judgment.multis[parent] if each.multi],
        rows=scored.size,
        gold_rows=found.exact.rows,
        **(figures if rows.any() else {}),
        **checked(scored.judgment.tests.get(parent), {"min_accuracy": evidence}, obstacle),
    )
