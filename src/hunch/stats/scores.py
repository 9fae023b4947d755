"""How good a question's answers are against gold: calibration, ranking, the dial, classes and recall.

Arrays have one entry for each row with gold. Labels are integer codes from 0.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from hunch.stats.rates import (
    Z_95,
    Bools,
    Estimate,
    Floats,
    Rate,
    Sums,
    add_margins,
    rate,
    rates_by,
    sums_by,
    weights_or_ones,
)

DIAL_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class CalibrationBin(Struct, frozen=True):
    """Rows whose stated probability is in [start, end): their share of the weight, and its mean."""

    start: float
    end: float
    share: float
    stated: float
    observed: Rate


class Calibration(Struct, frozen=True):
    """The expected calibration error, and the bins that hold rows."""

    error: float
    bins: tuple[CalibrationBin, ...]


def calibration(stated: ArrayLike, observed: ArrayLike, weights: ArrayLike | None = None) -> Calibration:
    """Stated probabilities against what happened, in ten equal bins closed below, with 1.0 in the last."""
    p = np.asarray(stated, dtype=float)
    w = weights_or_ones(weights, len(p))
    codes = np.searchsorted(np.arange(1, 10) / 10, p, side="right")
    total, stated_sums = float(w.sum()), np.bincount(codes, w * p, 10).tolist()
    bins = tuple(
        CalibrationBin(i / 10, (i + 1) / 10, sums.w / total, stated_sums[i] / sums.w, sums.rate())
        for i, sums in enumerate(sums_by(codes, observed, w, 10))
        if sums.w > 0
    )
    return Calibration(math.fsum(b.share * abs(b.stated - b.observed.value) for b in bins), bins)


def calibration_with_refusals(
    stated: Floats, observed: Bools, weights: Floats, answered: Bools
) -> Calibration:
    """A row without an answer is as far off as can be, or refusing would flatter an engine."""
    found = calibration(stated[answered], observed[answered], weights[answered])
    refused = float(weights[~answered].sum() / weights.sum())
    return Calibration(found.error * (1 - refused) + refused, found.bins)


def auroc(yes_scores: ArrayLike, no_scores: ArrayLike) -> Estimate | None:
    """The chance that a gold-yes row outscores a gold-no row, ties half. None without both classes."""
    yes, no = np.sort(np.asarray(yes_scores, dtype=float)), np.sort(np.asarray(no_scores, dtype=float))
    if not len(yes) or not len(no):
        return None
    # DeLong's placements: each class's mean is the AUROC, and their uncertainties add.
    beats = (np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")) / (2 * len(no))
    beaten = 1 - (np.searchsorted(yes, no, "left") + np.searchsorted(yes, no, "right")) / (2 * len(yes))
    value = float(beats.mean())
    bounds = Sums.of(beats).bounds(Z_95), Sums.of(beaten).bounds(Z_95)
    below, above = add_margins([(value - low, high - value) for low, high in bounds], [len(yes), len(no)])
    return Estimate(value, max(0.0, value - below), min(1.0, value + above))


class DialStep(Struct, frozen=True):
    """At `threshold`: the share of all rows acted on, and the share of those that are wrong."""

    threshold: float
    automated: Rate
    wrong: Rate


def dial(
    confidence: ArrayLike,
    hits: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    only: ArrayLike | None = None,
    thresholds: Sequence[float] = DIAL_THRESHOLDS,
) -> list[DialStep]:
    """What acting at each of the ascending `thresholds` would do.

    `only` marks the rows that may be acted on, such as those labelled yes; all rows stay in the
    denominator of `automated`.
    """
    cleared = np.searchsorted(thresholds, np.asarray(confidence, dtype=float), side="right")
    if only is not None:
        cleared = cleared * np.asarray(only, dtype=bool)
    misses = ~np.asarray(hits, dtype=bool)
    everything, *acted = sums_by(cleared, misses, weights, len(thresholds) + 1, onward=True)
    return [DialStep(t, _share(part, everything), part.rate()) for t, part in zip(thresholds, acted)]


def _share(part: Sums, whole: Sums) -> Rate:
    return Sums(whole.rows, whole.w, part.w, whole.ww, part.ww, part.ww, whole.heaviest).rate()


class ClassScore(Struct, frozen=True):
    """`precision.rows` rows were given this label, and `recall.rows` have it as gold."""

    precision: Rate
    recall: Rate
    f1: Estimate


def class_scores(
    predicted: ArrayLike, gold: ArrayLike, weights: ArrayLike | None = None, *, size: int
) -> list[ClassScore]:
    """Scores for each of `size` labels. Where gold accepts several, pass the predicted one if accepted."""
    got, wanted = np.asarray(predicted, dtype=np.intp), np.asarray(gold, dtype=np.intp)
    hits, w = got == wanted, weights_or_ones(weights, len(got))
    # F1 = 2J / (1 + J), where J is the plain rate of hits among rows with the label on either side.
    either = rates_by(np.r_[got, wanted[~hits]], np.r_[hits, hits[~hits]], np.r_[w, w[~hits]], size=size)
    return [
        ClassScore(precision, recall, Estimate(*(2 * x / (1 + x) for x in (j.value, j.low, j.high))))
        for precision, recall, j in zip(
            rates_by(got, hits, w, size=size), rates_by(wanted, hits, w, size=size), either
        )
    ]


class Confusion(Struct, frozen=True):
    gold: int
    predicted: int
    rows: int


def confusions(predicted: ArrayLike, gold: ArrayLike, *, size: int) -> list[Confusion]:
    """The cells of the confusion matrix that hold rows, hits included, fullest first."""
    pairs = np.asarray(gold, dtype=np.int64) * size + np.asarray(predicted, dtype=np.int64)
    cells, counts = np.unique(pairs, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return [
        Confusion(cell // size, cell % size, n)
        for cell, n in zip(cells[order].tolist(), counts[order].tolist())
    ]


def majority(gold: ArrayLike, weights: ArrayLike | None = None) -> tuple[int, Rate]:
    """The commonest gold label, and the accuracy of always giving it."""
    wanted = np.asarray(gold, dtype=np.intp)
    label = int(np.bincount(wanted, weights_or_ones(weights, len(wanted)), 1).argmax())
    return label, rate(wanted == label, weights)


class Recall(Struct, frozen=True):
    """With rows labelled no at `threshold` or above set aside: gold-yes rows kept, and all rows kept."""

    threshold: float
    recall: Rate
    read: Rate


def recall_at(
    threshold: float,
    confidence: ArrayLike,
    said_no: ArrayLike,
    gold_yes: ArrayLike,
    weights: ArrayLike | None = None,
) -> Recall:
    """Recall of gold-yes rows when a no of at least `threshold` is never read."""
    kept = ~(np.asarray(said_no, dtype=bool) & (np.asarray(confidence, dtype=float) >= threshold))
    yes, w = np.asarray(gold_yes, dtype=bool), weights_or_ones(weights, len(kept))
    return Recall(threshold, rate(kept[yes], w[yes]), rate(kept, w))


def lowest_act(
    min_recall: float,
    confidence: ArrayLike,
    said_no: ArrayLike,
    gold_yes: ArrayLike,
    weights: ArrayLike | None = None,
) -> Recall | None:
    """The lowest confidence seen on a no (from 0.5, to 3 places) whose recall bound meets `min_recall`."""
    c, no = np.asarray(confidence, dtype=float), np.asarray(said_no, dtype=bool)
    yes, w = np.asarray(gold_yes, dtype=bool), weights_or_ones(weights, len(c))
    bars = np.unique(c[no & (c >= 0.5)].round(3)).tolist()
    for step in dial(c[yes], yes[yes], w[yes], only=no[yes], thresholds=bars):
        if 1 - step.automated.high >= min_recall:
            return recall_at(step.threshold, c, no, yes, w)
    return None


class SetScore(Struct, frozen=True):
    """The share of rows whose sets are equal, and the mean Jaccard overlap (1 for two empty sets)."""

    exact: Rate
    overlap: Rate


def set_scores(predicted: ArrayLike, gold: ArrayLike) -> SetScore:
    """Scores for a multi question, from two boolean matrices of rows × options."""
    got, wanted = np.asarray(predicted, dtype=bool), np.asarray(gold, dtype=bool)
    both, either = (got & wanted).sum(axis=1), (got | wanted).sum(axis=1)
    return SetScore(rate(both == either), rate(np.where(either > 0, both / np.maximum(either, 1), 1.0)))
