"""`distill`: learn a judgment from the answers, gold and verdicts at hand. It asks nothing."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from msgspec import Struct

from hunch.engines.distilled_folder import (
    FORMAT,
    LearntQuestion,
    Meta,
    class_names,
    rules_hash,
    wording_hash,
    write_model,
)
from hunch.engines.local.catalog import encoder_parts
from hunch.errors import UsageError
from hunch.evaluate.gold import Gold, gold_of
from hunch.evaluate.scored import Scored, score
from hunch.runner.embeddings import embeddings
from hunch.runner.job import Job
from hunch.spec.state import state_digests
from hunch.stats.classifier import WIDTH, Codes, Fit, Target, fit_heads
from hunch.stats.rates import Bools, Estimate, rate
from hunch.stats.scores import calibration
from hunch.stats.thresholds import Tuned, tune_threshold

FEWEST_ROWS, RARE_CLASS = 20, 30
# Gold rows kept back for `hunch test`: a fifth of them up to this many, unless labels are too few to spare.
MOST_HELD_OUT = 400
MAX_ERROR = 0.05
_MOST_CHECKED = 5_000
_UNLABELLED = -1


class Learnt(Struct, frozen=True, kw_only=True):
    """The figures compare each label with what the model would say had it not learnt from that row."""

    rows: int
    gold_rows: int
    classes: int
    # Rows, for each label that has under RARE_CLASS of them. A label with none is never given.
    rare: dict[str, int]
    accuracy: Estimate
    calibration_error: float
    # The `act` that keeps the error under MAX_ERROR, and the share of rows that clear it.
    act: float | None
    automated: float


class DistillReport(Struct, frozen=True, kw_only=True):
    judgment: str
    folder: Path
    # For the spec's `model`.
    model: str
    teacher: str | None
    encoder: str
    held_out: int
    questions: dict[str, Learnt]
    # Why, by question.
    skipped: dict[str, str]


def distill(
    job: Job, name: str, encoder: str, hold_out: int | None, notify: Callable[[str], None]
) -> DistillReport:
    judgment = job.project.judgment(name)
    if judgment.is_union or not judgment.state:
        raise UsageError(f"{name} is a union, which asks nothing; distill its branches with --node")
    encoder_parts(encoder)
    scored = score(job, None, [judgment.name])[judgment.name]
    golds = gold_of(scored, learnt=np.zeros(scored.size, dtype=bool))
    labels = {question: _labels(gold) for question, gold in golds.items()}
    held = _held_out(scored, golds, labels, hold_out)
    rows = {
        question: _one_for_each_state(scored, golds[question], codes, held)
        for question, codes in labels.items()
    }
    skipped = {q: why for q, own in rows.items() if (why := _unlearnable(labels[q][own]))}
    if len(skipped) == len(labels):
        reasons = "; ".join(f"{question}: {why}" for question, why in skipped.items())
        raise UsageError(
            f"nothing to learn from ({reasons}). `hunch run`, `gold` or `hunch review` adds labels"
        )

    used = np.unique(np.concatenate([own for question, own in rows.items() if question not in skipped]))
    states = scored.states.at(used)
    vectors = embeddings(job.setup.store, encoder, state_digests(states), states, notify)
    heads, metas, figures = {}, {}, {}
    for question in (each for each in judgment.questions if each.name not in skipped):
        own = rows[question.name]
        classes, codes = np.unique(labels[question.name][own], return_inverse=True)
        checked = np.arange(min(len(own), _MOST_CHECKED))
        [fit] = fit_heads(vectors[np.searchsorted(used, own)], [Target(codes, len(classes))], checked)
        heads[question.name] = fit.head
        metas[question.name] = LearntQuestion(
            type=question.type,
            question=wording_hash(question),
            classes=[class_names(question)[code] for code in classes],
            trained_on=len(own),
        )
        figures[question.name] = _measured(
            fit, codes[checked], golds[question.name], own, labels[question.name]
        )

    meta = Meta(
        format=FORMAT,
        encoder=encoder,
        teacher=judgment.model,
        state=list(judgment.state.columns),
        bare=judgment.state.bare,
        rules=rules_hash(judgment.state),
        width=WIDTH,
        questions=metas,
        trained=sorted({scored.state_hash(row) for row in used.tolist()}),
    )
    folder = write_model(judgment.folder / "distilled", name, meta, heads)
    return DistillReport(
        judgment=name,
        folder=folder,
        model=f"distilled:distilled/{folder.name}",
        teacher=judgment.model,
        encoder=encoder,
        held_out=int(held.sum()),
        questions=figures,
        skipped=skipped,
    )


def _labels(gold: Gold) -> Codes:
    """Gold where there is any, and otherwise the stored answer."""
    answers, model = gold.key.answers, gold.key.scored.judgment.model or ""
    # A model that learnt from its own guesses would only grow surer of its mistakes.
    taught = answers.escalated if model.startswith("distilled:") else answers.answered
    codes = np.where(gold.known, gold.single(), np.where(taught, answers.label, _UNLABELLED))
    return np.where(gold.excluded | (codes >= len(answers.question.labels)), _UNLABELLED, codes)


def _held_out(scored: Scored, golds: Mapping[str, Gold], labels: dict[str, Codes], most: int | None) -> Bools:
    has_gold = np.any([gold.known for gold in golds.values()], axis=0)
    if most is None:
        counts = [np.unique(codes[codes >= 0], return_counts=True)[1] for codes in labels.values()]
        scarce = any(len(each) and each.mean() < RARE_CLASS for each in counts)
        candidates, most = has_gold & (scored.hashes % 5 == 0), 0 if scarce else MOST_HELD_OUT
    else:
        candidates = has_gold
    return np.isin(scored.hashes, np.unique(scored.hashes[candidates])[:most])


def _one_for_each_state(scored: Scored, gold: Gold, codes: Codes, held: Bools) -> Codes:
    """Rows in the order of their hashes, which is a random one. A copy would vouch for its twin."""
    rows = np.flatnonzero((codes >= 0) & ~held)
    rows = rows[np.argsort(~gold.known[rows], kind="stable")]
    return rows[np.unique(scored.hashes[rows], return_index=True)[1]]


def _unlearnable(codes: Codes) -> str | None:
    if len(codes) < FEWEST_ROWS:
        return f"{len(codes)} labelled rows, and it takes {FEWEST_ROWS}"
    return "every row has the same label" if len(set(codes.tolist())) < 2 else None


def _measured(fit: Fit, codes: Codes, gold: Gold, rows: Codes, labels: Codes) -> Learnt:
    names = gold.key.answers.question.labels
    counts = np.bincount(labels[rows], minlength=len(names))
    confidence, hits = fit.left_out.max(axis=1), fit.left_out.argmax(axis=1) == codes
    tuned = tune_threshold(confidence, hits, MAX_ERROR)
    return Learnt(
        rows=len(rows),
        gold_rows=int(gold.known[rows].sum()),
        classes=int((counts > 0).sum()),
        rare={names[code]: int(counts[code]) for code in np.argsort(counts) if counts[code] < RARE_CLASS},
        accuracy=rate(hits),
        calibration_error=calibration(confidence, hits).error,
        act=tuned.act if isinstance(tuned, Tuned) and not isinstance(tuned.act, dict) else None,
        automated=tuned.automated if isinstance(tuned, Tuned) else 0.0,
    )
