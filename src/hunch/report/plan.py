"""What `compile` prints: a request, then the plan on lines that start with #."""

from collections.abc import Iterable, Iterator

from hunch.report.text import counted, excerpt, money
from hunch.runner.plan import JudgmentPlan, Plan
from hunch.spec.model import Judgment
from hunch.spec.public import shown_spec, spec_yaml


def expansion_lines(judgments: Iterable[Judgment]) -> Iterator[str]:
    """Where each spec got what its own file does not say."""
    for judgment in judgments:
        if judgment.expansions:
            template = f" from {judgment.template}" if judgment.template else ""
            yield f"# expanded {judgment.name}{template}: {excerpt('; '.join(judgment.expansions), 400)}"


def expanded_lines(judgments: Iterable[Judgment]) -> Iterator[str]:
    for judgment in judgments:
        yield "---"
        yield from expansion_lines([judgment])
        yield spec_yaml(shown_spec(judgment)).removesuffix("\n")


def plan_lines(plan: Plan) -> Iterator[str]:
    if plan.request:
        yield f"# {plan.request_judgment}: the request for row {excerpt(plan.request_row)}"
        yield plan.request
        yield ""
    if plan.sample:
        yield f"# --sample {plan.sample}"
    for judgment in plan.judgments:
        yield from (f"# {line}" for line in _judgment_lines(judgment))
    if len(plan.judgments) > 1:
        bounded = any(judgment.undecided_rows or judgment.to_escalate.answers for judgment in plan.judgments)
        expected = f" upper bound, {_about(plan.expected_cost)} expected" if bounded else ""
        yield f"# total: {_about(plan.upper_cost)}{expected}"
    yield from (f"# note: {note}" for note in plan.notes)
    if plan.freeze:
        yield f"# `hunch run` would refuse: {plan.freeze}"


def _judgment_lines(plan: JudgmentPlan) -> Iterator[str]:
    at_most = "≤ " if plan.undecided_rows else ""
    if plan.branches:
        rows = "its rows wait for upstream answers" if at_most else counted(plan.rows, "row")
        yield f"{plan.judgment}: union of {', '.join(plan.branches)} ({rows})"
        return
    kept = f", where keeps {at_most}{plan.rows}" if plan.filtered else ""
    yield (
        f"{plan.judgment}: {plan.rows_in} rows in{kept}; {plan.answers} answers planned, {plan.cached} cached, "
        f"{at_most}{plan.to_ask.answers} to ask, ~{plan.to_ask.tokens:,.0f} input tokens, "
        f"{_about(plan.to_ask.cost)} ({plan.model})"
    )
    if plan.undecided_rows:
        yield (
            f"  {plan.undecided_rows} rows wait for upstream answers that are not cached: an upper bound, of "
            f"which about {plan.expected_share:.0%} are expected; `hunch run --node {plan.reads}` gives the real count"
        )
    if plan.to_escalate.answers:
        yield (
            f"  up to {counted(plan.to_escalate.answers, 'answer')} may then be escalated, "
            f"for at most {_about(plan.to_escalate.cost)} more"
        )
    if plan.oversized_rows:
        yield f"  warning: {counted(plan.oversized_rows, 'row')} near or over the engine's token limit"
        for row in plan.oversized:
            yield f"    row {excerpt(row.id, 40)}: ~{row.tokens:,} tokens, most in {row.column}; `clip` shortens it"


def _about(usd: float | None) -> str:
    return money(usd) if usd is None else f"~{money(usd)}"
