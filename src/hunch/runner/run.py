"""`run`: answer every row, then replace the project's tables and record the run."""

import os
import subprocess
from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

from msgspec import Struct, field

from hunch.errors import HunchError, SpecError
from hunch.runner.agreement import Agreed, use_local_answers
from hunch.runner.backlog import Backlog
from hunch.runner.job import Job
from hunch.runner.on_change import freeze_refusal, keeping_old_answers
from hunch.runner.session import Session
from hunch.runner.tabulating import Part, Spread, Tabulator, Task
from hunch.spec.columns import ERROR, RUN_ID, number_columns
from hunch.spec.model import Judgment
from hunch.store.answers import Spend
from hunch.store.runs import COMPLETE, Run
from hunch.store.tables import Draft, Outcome, Publisher

_LISTED_REFUSALS = 5


class QuestionRun(Struct):
    # The thresholds by label; None without `act`.
    act: dict[str, float] | None
    labels: Counter[str] = field(default_factory=Counter)
    review: int = 0
    escalated: int = 0


class JudgmentRun(Struct, kw_only=True):
    judgment: str
    model: str | None
    branches: tuple[str, ...]
    filtered: bool
    # None for a sample, which writes no table.
    table: str | None = None
    rows_in: int = 0
    rows: int = 0
    cached: int = 0
    asked: Spend = field(default_factory=Spend)
    questions: dict[str, QuestionRun]
    # Of the rows asked in this run, those that the engine read only in part.
    truncated_rows: int = 0
    refused_rows: int = 0
    # The first few, by row id.
    refusals: dict[str, str] = field(default_factory=dict)
    # Left out because an answer that they depend on was refused upstream.
    blocked_rows: int = 0
    agreement: Agreed | None = None


class RunReport(Struct, frozen=True, kw_only=True):
    run_id: str | None
    store: str
    sample: int | None
    judgments: list[JudgmentRun]
    asked: Spend

    @property
    def refused_rows(self) -> int:
        return sum(each.refused_rows for each in self.judgments if not each.branches)


def run_job(job: Job, session: Session, *, allow_change: bool = False, ray: str | None = None) -> RunReport:
    if not allow_change and (refusal := freeze_refusal(job)):
        raise SpecError(refusal)
    store, sample = job.setup.store, job.setup.sample
    with keeping_old_answers(job, remember=not sample), _spreading(ray, job, session) as spread:
        if sample:
            agreed = use_local_answers(job, session, learn=True)
            run_id, runs = (
                None,
                session.settle(lambda backlog: _Pass(job, session, agreed).over(backlog, spread)),
            )
        else:
            run_id, runs = _write_tables(job, session, spread)
    return RunReport(run_id=run_id, store=store.name, sample=sample, judgments=runs, asked=session.total)


def _spreading(ray: str | None, job: Job, session: Session) -> AbstractContextManager[Spread]:
    if not ray:
        return nullcontext(map)
    from hunch.runner.cluster import on_ray

    return on_ray(ray, job, session)


def _write_tables(job: Job, session: Session, spread: Spread) -> tuple[str, list[JudgmentRun]]:
    record = _Record(job, session)
    with job.setup.store.tables.publisher() as publisher:

        def attempt(backlog: Backlog) -> tuple[list[JudgmentRun], dict[str, Draft]]:
            publisher.discard_drafts()
            writing = _Pass(job, session, agreed, publisher, record.run_id)
            return writing.over(backlog, spread), writing.drafts

        try:
            agreed = use_local_answers(job, session, learn=True)
            runs, drafts = session.settle(attempt)
            outcomes = [record.complete(j, run, drafts[j.name]) for j, run in zip(job.judgments, runs)]
            names = publisher.publish(outcomes)
        except BaseException as error:
            # The error that ended the run matters more than a failure to record it.
            with suppress(HunchError), job.setup.store.tables.publisher() as recorder:
                recorder.publish([record.failed(judgment, error) for judgment in job.judgments])
            raise
    for run, name in zip(runs, names):
        run.table = name
    return record.run_id, runs


class _Pass:
    """Counts one pass's answers and, given a publisher, drafts its tables."""

    def __init__(
        self,
        job: Job,
        session: Session,
        agreed: Mapping[str, Agreed],
        publisher: Publisher | None = None,
        run_id: str = "",
    ) -> None:
        self._agreed = agreed
        self._job = job
        self._session = session
        self._runs = {judgment.name: _empty_run(judgment) for judgment in job.judgments}
        tables = {judgment.name: self._table_columns(judgment) for judgment in job.judgments if publisher}
        numbers = number_columns(job.project)
        self.drafts = {
            name: publisher.draft(columns, numbers) for name, columns in tables.items() if publisher
        }
        self._tabulator = Tabulator(job.pipeline, session.refused, job.keys, tables, run_id)

    def _table_columns(self, judgment: Judgment) -> list[str]:
        steps = self._job.pipeline.steps
        asking = [steps[each.name] for each in self._job.project.asking(judgment.name)]
        refused = {question for question, _ in self._session.refused}
        errors = [ERROR] if any(bound.id in refused for step in asking for bound in step.questions) else []
        keys = [] if judgment.is_union else [RUN_ID, *(f"{q.name}_key" for q in judgment.questions)]
        return [*self._job.columns[judgment.name], *errors, *keys]

    def over(self, backlog: Backlog, spread: Spread) -> list[JudgmentRun]:
        job = self._job
        tasks = (Task(batch, roots, planning=bool(backlog)) for batch, roots in job.read())
        for parts in job.with_unique_keys(
            spread(self._tabulator, tasks), lambda part: part.keys, self._session
        ):
            for part in parts.values():
                backlog.add(part.wanted)
            for name, part in () if backlog else parts.items():
                self._add(name, part)
        for name, run in self._runs.items():
            run.asked = self._session.spend.get(name, Spend())
            run.cached = max(0, run.cached - run.asked.answers)
            if agreed := self._agreed.get(name):
                run.agreement, run.cached = agreed, max(0, run.cached - agreed.saved.answers)
            run.truncated_rows = self._session.truncated.get(name, 0)
        return list(self._runs.values())

    def _add(self, name: str, part: Part) -> None:
        run = self._runs[name]
        run.rows_in += part.rows_in
        run.rows += len(part.keys)
        run.blocked_rows += part.blocked_rows
        run.refused_rows += part.refused_rows
        run.refusals.update(islice(part.refusals.items(), _LISTED_REFUSALS - len(run.refusals)))
        run.cached += part.answers_read
        for question, counts in part.questions.items():
            total = run.questions[question]
            total.labels += counts.labels
            total.review += counts.review
            total.escalated += counts.escalated
        if name in self.drafts:
            self.drafts[name].append(zip(*part.columns))


def _empty_run(judgment: Judgment) -> JudgmentRun:
    return JudgmentRun(
        judgment=judgment.name,
        model=judgment.model,
        branches=judgment.upstream if judgment.is_union else (),
        filtered=judgment.where is not None,
        questions={q.name: QuestionRun(dict(q.act) if q.act else None) for q in judgment.questions},
    )


class _Record:
    """A run's lines for `_hunch_runs`."""

    def __init__(self, job: Job, session: Session) -> None:
        self._job = job
        self._session = session
        now = datetime.now()
        self._started = now.isoformat(timespec="seconds")
        # The microseconds lead, so that ids sort in the order of their runs.
        self.run_id = f"{self._started}-{now.microsecond:05x}{os.urandom(1)[0] % 16:x}"
        self._git_sha = git_sha(job.project.folder) or ""

    def complete(self, judgment: Judgment, run: JudgmentRun, draft: Draft) -> Outcome:
        counts = {name: question.labels for name, question in run.questions.items()}
        return Outcome(
            self._job.setup.place(judgment), self._line(judgment, run.rows, COMPLETE), draft, counts
        )

    def failed(self, judgment: Judgment, error: BaseException) -> Outcome:
        cause = "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
        return Outcome(self._job.setup.place(judgment), self._line(judgment, 0, f"failed: {cause}"[:200]))

    def _line(self, judgment: Judgment, rows: int, status: str) -> Run:
        spend = self._session.spend.get(judgment.name, Spend())
        return Run(
            run_id=self.run_id,
            judgment=judgment.name,
            spec_hash=judgment.spec_hash,
            git_sha=self._git_sha,
            model=judgment.model or "",
            rows=rows,
            asked=spend.answers,
            cost=spend.cost,
            status=status,
            started_at=self._started,
            finished_at=datetime.now().isoformat(timespec="seconds"),
        )


def git_sha(folder: Path) -> str | None:
    """None outside a repository, or without git."""
    try:
        command = ["git", "rev-parse", "--short", "HEAD"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
