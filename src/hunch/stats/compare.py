"""Whether two sets of answers differ: on all rows at once, or row by row until it is clear."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from hunch.stats.rates import Bools, Estimate, Floats

# Wealth is split among fixed stakes, most of it on those that suit a change of 5 to 10 points.
# The small stakes catch slight changes in large sets; the largest ends a run of equal outcomes quickly.
_STAKES = np.array([0.02, 0.06, 0.16, 0.34, 0.55, 0.9])
_SHARES = np.array([0.03, 0.04, 0.10, 0.48, 0.28, 0.07])

SIGNIFICANCE = 0.05


def fixed_and_broken(before: Bools, after: Bools) -> tuple[int, int]:
    return int((after & ~before).sum()), int((before & ~after).sum())


def sign_test(fixed: int, broken: int) -> float:
    """The exact two-sided p-value for "a changed row is as likely to be fixed as broken"."""
    n, k = fixed + broken, min(fixed, broken)
    if n - 2 * k <= 1:
        return 1.0
    log_largest = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
    down = np.arange(k, 0, -1)
    return min(1.0, 2 * math.exp(log_largest) * (1 + float(np.cumprod(down / (n - down + 1)).sum())))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that comparing each with 0.05 errs at most 5% of the time over all of them."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return [min(1.0, float(each)) for each in adjusted]


def is_better(fixed: int, broken: int, among: int = 1) -> bool:
    """For one of `among` candidates. If none is better, any passes with a chance of at most 2.5%."""
    return fixed > broken and sign_test(fixed, broken) < 0.05 / among


def _refuted(draws: Floats, population: int, mean: float, alpha: float) -> bool:
    """Whether betting against "the population's mean is at most `mean`" ever multiplied wealth by 1/alpha."""
    seen_before = np.cumsum(draws) - draws
    mean_of_rest = (population * mean - seen_before) / (population - np.arange(len(draws)))
    # The same floor on both sides makes a draw of 0 a fair bet when only zeros can remain.
    payoff = np.maximum(draws, 1e-12) / np.clip(mean_of_rest, 1e-12, 1)
    log_wealth = np.cumsum(np.log1p(_STAKES[:, None] * (payoff - 1)), axis=1)
    return bool((_SHARES @ np.exp(np.minimum(log_wealth, 50))).max(initial=0) >= 1 / alpha)


def anytime_lower_bound(draws: ArrayLike, population: int, alpha: float = 0.05) -> float:
    """A lower bound on the mean of `population` values in [0, 1], from all `draws` so far, in order.

    The values must be drawn at random without replacement. Look as often as you like: the chance that
    the bound is ever above the mean is at most `alpha`.
    """
    x = np.asarray(draws, dtype=float)
    if not len(x):
        return 0.0
    low = float(x.sum()) / population
    high = low + (population - len(x)) / population
    while high - low > 2e-5:
        middle = (low + high) / 2
        low, high = (middle, high) if _refuted(x, population, middle, alpha) else (low, middle)
    return low


class Sequential(Struct, frozen=True):
    """Where a row-by-row comparison stands after `rows` rows. `difference` is new accuracy minus old."""

    verdict: Literal["better", "worse", "negligible", "continue"]
    difference: Estimate
    rows: int


def until_sure(outcomes: ArrayLike, population: int, margin: float = 0.02, alpha: float = 0.05) -> Sequential:
    """Judge all `outcomes` so far (+1 fixed, −1 broken, 0 neither), of `population` rows in random order.

    Call it after each batch, and stop at any verdict but "continue"; the last row always brings one.
    "negligible" means within ± `margin`. The chance that the interval ever misses the difference on all
    `population` rows, and so of a wrong verdict, is at most `alpha`. Batches of about a tenth of the
    rows so far, and at least 20, waste few answers and keep the total work linear.
    """
    x = np.asarray(outcomes, dtype=float)
    value = float(x.mean()) if len(x) else 0.0
    if len(x) >= population:
        low = high = value
    else:
        low = min(value, 2 * anytime_lower_bound((1 + x) / 2, population, alpha / 2) - 1)
        high = max(value, 1 - 2 * anytime_lower_bound((1 - x) / 2, population, alpha / 2))
    difference = Estimate(value, low, high)
    if low > 0 or high < 0:
        return Sequential("better" if low > 0 else "worse", difference, len(x))
    return Sequential("negligible" if -margin <= low and high <= margin else "continue", difference, len(x))
