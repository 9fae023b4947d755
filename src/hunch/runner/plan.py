"""`compile`: what a run would ask and cost, from the same pass that a run starts with."""

import json
from collections.abc import Mapping

from msgspec import Struct, field

from hunch.engines.base import CHARS_PER_TOKEN, Request
from hunch.runner.backlog import Backlog, Estimates
from hunch.runner.batch import PRESUMED
from hunch.runner.job import Job
from hunch.runner.judged import Judged
from hunch.runner.on_change import freeze_refusal, keeping_old_answers
from hunch.runner.step import Step
from hunch.spec.model import Judgment, Question
from hunch.spec.overlap import exclusive
from hunch.store.answers import Spend, total_spend


class Oversized(Struct, frozen=True):
    id: str
    tokens: int
    # The longest state column: the one to clip.
    column: str


class JudgmentPlan(Struct, kw_only=True):
    judgment: str
    model: str | None
    # The judgment that it reads, or a union's branches.
    reads: str | None = None
    branches: tuple[str, ...] = ()
    filtered: bool = False
    rows_in: int = 0
    # At most this many; `undecided_rows` of them wait for upstream answers.
    rows: int = 0
    undecided_rows: int = 0
    answers: int = 0
    cached: int = 0
    # If every undecided row came here.
    to_ask: Spend = field(default_factory=Spend)
    expected_cost: float | None = 0.0
    # The share of undecided rows that `expected_cost` counts.
    expected_share: float = 1.0
    # If every answer still to be asked turned out unsure. `expected_cost` leaves it out.
    to_escalate: Spend = field(default_factory=Spend)
    oversized_rows: int = 0
    oversized: list[Oversized] = field(default_factory=list)


class Plan(Struct, frozen=True, kw_only=True):
    judgments: list[JudgmentPlan]
    # USD; None when a price is unknown.
    upper_cost: float | None
    expected_cost: float | None
    sample: int | None
    # The first row's request, and whose it is.
    request: str | None
    request_judgment: str | None
    request_row: str | None
    freeze: str | None
    notes: list[str]


class _Routing(Struct):
    """How the rows fared at a judgment's `where`."""

    decided: int = 0
    kept: int = 0
    undecided: int = 0
    # Undecided here, and only presumed to have come this far.
    undecided_and_presumed: int = 0


def plan_job(job: Job, show: str | None = None) -> Plan:
    """`show` names the judgment whose first request is shown; by default, the first that asks."""
    steps = job.pipeline.steps
    shown = job.project.judgment(show) if show else job.judgments[0]
    while shown.is_union:
        shown = job.project.judgments[shown.upstream[0]]
    plans = {judgment.name: _empty_plan(judgment) for judgment in job.judgments}
    routing = {name: _Routing() for name in plans}
    presumed, escalations = Estimates(), Estimates()
    request = row = None
    with keeping_old_answers(job), Backlog() as backlog:
        for batch in job.batches(presume=True):
            for name, judged in batch.items():
                backlog.add(wanted for wanted in judged.wanted if not wanted.presumed)
                presumed.add(wanted for wanted in judged.wanted if wanted.presumed)
                escalations.add(steps[name].possible_escalations(judged) if name in steps else ())
                _count(job, judged, plans[name], routing[name])
            if request is None and (first := batch.get(shown.name)) and first.states:
                request = _first_request(steps[shown.name], first)
                row = job.pipeline.visible_columns(first)[job.keys[shown.name]][0]
        certain = backlog.estimate().by_judgment

    for judgment in job.judgments:
        plan = plans[judgment.name]
        sure, unsure = certain.get(judgment.name, Spend()), presumed.by_judgment.get(judgment.name, Spend())
        plan.to_ask = total_spend([sure, unsure])
        plan.to_escalate = escalations.by_judgment.get(judgment.name, Spend())
        plan.expected_share = _expected_share(job, judgment, plans, routing[judgment.name])
        known = sure.cost is not None and unsure.cost is not None
        plan.expected_cost = (sure.cost or 0) + (unsure.cost or 0) * plan.expected_share if known else None
    upper = total_spend(each for plan in plans.values() for each in (plan.to_ask, plan.to_escalate)).cost
    notes = [note for step in steps.values() for note in step.engine.notes(step.judgment.questions)]
    notes += [
        f"{each.name} has `agreement`, so `hunch run` may ask much less than this"
        for each in job.judgments
        if each.agreement
    ]
    return Plan(
        judgments=list(plans.values()),
        upper_cost=upper,
        expected_cost=upper and sum(plan.expected_cost or 0 for plan in plans.values()),
        sample=job.setup.sample,
        request=request,
        request_judgment=shown.name if request else None,
        request_row=row,
        freeze=freeze_refusal(job),
        notes=list(dict.fromkeys(notes)),
    )


def _first_request(step: Step, judged: Judged) -> str:
    by_state: dict[str, list[Question]] = {}
    for bound in step.questions:
        by_state.setdefault(judged.sent(bound).states[0], []).append(bound.question)
    return "\n\n".join(step.engine.preview(Request(state, tuple(asked))) for state, asked in by_state.items())


def _empty_plan(judgment: Judgment) -> JudgmentPlan:
    return JudgmentPlan(
        judgment=judgment.name,
        model=judgment.model,
        branches=judgment.upstream if judgment.is_union else (),
        reads=None if judgment.is_union else next(iter(judgment.upstream), None),
        filtered=judgment.where is not None,
    )


def _count(job: Job, judged: Judged, plan: JudgmentPlan, routing: _Routing) -> None:
    size = judged.rows.size
    plan.rows_in += judged.rows_in
    plan.rows += size
    plan.undecided_rows += sum(map(bool, judged.rows.carried.get(PRESUMED, ())))
    if judged.judgment.is_union:
        return
    undecided = judged.undecided.size if judged.undecided else 0
    routing.decided += judged.rows_in - undecided
    routing.kept += size - undecided
    routing.undecided += undecided
    if judged.undecided:
        routing.undecided_and_presumed += sum(map(bool, judged.undecided.carried.get(PRESUMED, ())))
    plan.answers += size * len(judged.questions)
    plan.cached += sum(len(list(filter(None, answered.first))) for answered in judged.questions.values())
    _find_oversized(job, judged, plan)


def _find_oversized(job: Job, judged: Judged, plan: JudgmentPlan) -> None:
    judgment = judged.judgment
    limit = job.pipeline.steps[judgment.name].engine.max_tokens
    if not limit or not judged.states or not judgment.state:
        return
    question = max(len(json.dumps(each.sent, default=str)) for each in judgment.questions)
    room = 0.8 * limit * CHARS_PER_TOKEN - question
    if max(map(len, judged.states)) <= room:
        return
    columns = job.pipeline.visible_columns(judged)
    for row, state in enumerate(judged.states):
        plan.oversized_rows += len(state) > room
        if len(state) > room and len(plan.oversized) < 5:
            longest = max(judgment.state.columns, key=lambda name: len(str(columns[name][row])))
            tokens = (len(state) + question) // CHARS_PER_TOKEN
            plan.oversized.append(Oversized(columns[job.keys[judgment.name]][row], tokens, longest))


def _expected_share(
    job: Job, judgment: Judgment, plans: Mapping[str, JudgmentPlan], routing: _Routing
) -> float:
    """The mean chance that one of a judgment's undecided rows does come to it."""
    rows = plans[judgment.name].undecided_rows
    if not rows:
        return 1.0
    if judgment.is_union:
        return (
            sum(plans[name].expected_share * plans[name].undecided_rows for name in judgment.upstream) / rows
        )
    above = plans[judgment.upstream[0]].expected_share
    passes = routing.kept / routing.decided if routing.decided else 1 / _exclusive_branches(job, judgment)
    both = routing.undecided_and_presumed
    return (passes * (routing.undecided - both + both * above) + above * (rows - routing.undecided)) / rows


def _exclusive_branches(job: Job, judgment: Judgment) -> int:
    """How many judgments, this one included, divide its upstream's rows between them."""
    labels = {q.name: q.labels for each in job.project.lineage(*judgment.upstream) for q in each.questions}
    group = [judgment]
    for other in job.project.judgments.values():
        sibling = other is not judgment and other.upstream == judgment.upstream and not other.is_union
        if sibling and all(exclusive(other.where, member.where, labels) for member in group):
            group.append(other)
    return len(group)
