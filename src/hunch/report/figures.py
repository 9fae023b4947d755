"""Rates, intervals and spend in words, the same for every command."""

from collections.abc import Mapping

from hunch.report.text import counted, excerpt, money
from hunch.store.answers import Spend

Interval = tuple[float, float]


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    # Rounding must not turn a few mistakes into none.
    return f"{share:.3%}" if 0 < min(abs(share), 1 - abs(share)) < 0.0005 else f"{share:.1%}"


def span(ci: Interval) -> str:
    low, high = ci
    return f"{low:.1%} to {high:.1%}" if low < 0 else f"{low * 100:.1f}–{high:.1%}"


def with_interval(value: float | None, ci: Interval | None, name: str = "") -> str:
    return percent(value) + (f" ({name}{span(ci)})" if ci and value is not None else "")


def spend_text(cached: int, asked: Spend) -> str:
    return (
        f"{cached} cached, {asked.answers} asked in {counted(asked.requests, 'request', digits='d')}, "
        f"{asked.tokens:,.0f} input tokens, {money(asked.cost)}"
    )


def unreadable_text(counts: Mapping[str, int]) -> str:
    values = [f"{excerpt(value, 24)!r} ({rows:,})" for value, rows in counts.items()]
    return f"gold left out, as it is no answer: {', '.join(values[:5])}{', …' if values[5:] else ''}"
