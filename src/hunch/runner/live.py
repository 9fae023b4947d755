"""A project kept ready to judge the rows that a program hands it, from any thread or event loop."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from hunch import settings
from hunch.errors import EngineError
from hunch.rows.records import MemorySource
from hunch.runner.backlog import Backlog
from hunch.runner.batch import LINE, Batch
from hunch.runner.budget import Budget
from hunch.runner.checks import findings_for, refuse_errors
from hunch.runner.given import Inputs, Row
from hunch.runner.judged import Judged
from hunch.runner.pipeline import Pipeline
from hunch.runner.questions import Wanted
from hunch.runner.session import Progress, Session
from hunch.runner.setup import Setup
from hunch.spec.lint import names_used
from hunch.store.answers import Address


class LiveAnswer(TypedDict):
    label: str
    p: float
    margin: float
    route: str
    cached: bool


# {question: answer}, or {judgment: {question: answer} or None}; None when `where` left the row out.
Answers = dict[str, Any] | None

_NOTHING: Mapping[Address, str] = {}


class View:
    """The part of a project that one `node` needs, or all of it."""

    def __init__(self, setup: Setup, node: str | None) -> None:
        self.pipeline = Pipeline(setup.project, setup.store, () if node is None else [node])
        self.inputs = Inputs(self.pipeline)
        judgments = self.pipeline.judgments
        # The one judgment whose answers are returned, if it is only one.
        self.only = node or setup.project.named or (judgments[0].name if len(judgments) == 1 else None)

    def look_up(self, batch: Batch, refused: Mapping[Address, str]) -> tuple[dict[str, Judged], list[Wanted]]:
        """The batch with what the store has, and what is to be asked next."""
        judged = self.pipeline.judge(batch, refused)
        if batch.carried:
            self.inputs.refuse_absent(batch, judged)
        wanted: list[Wanted] = []
        for each in judged.values():
            wanted += each.wanted
        return judged, wanted

    def settled(self, batch: Batch, session: Session) -> dict[str, Judged]:
        """The batch, after asking for all that it lacks."""

        def attempt(backlog: Backlog) -> dict[str, Judged]:
            judged, wanted = self.look_up(batch, session.refused)
            backlog.add(wanted)
            return judged

        return session.settle(attempt)

    def answers(
        self, judged: Mapping[str, Judged], session: Session | None, rows: Mapping[str, int] | None = None
    ) -> Answers:
        """`rows` gives one row's position under each judgment that kept it, unless it is the batch's only row."""
        asked = session.asked if session else None
        if session and session.refused:
            # An answer without a label would pass for "no" in the caller's `if`.
            for name, each in judged.items():
                if reason := (each.errors or {}).get(0 if rows is None else rows.get(name, -1)):
                    raise EngineError(f"{name}: the row was refused: {reason}")
        if self.only:
            return _answers(judged[self.only], asked, rows)
        return {name: _answers(judged[name], asked, rows) for name in self.pipeline.steps}


class Live:
    """One project under one target, with its store. It never reads the specs' sources."""

    def __init__(self, setup: Setup) -> None:
        """Raises LintError."""
        self.setup = setup
        self.project = project = setup.project
        self._marks = list(map(mark, project.watched))
        headers = {
            root.name: MemorySource(root.name, (), names=names_used(project, root.name))
            for root in project.roots
        }
        refuse_errors(findings_for(project, headers, gold=False))
        self._views: dict[str | None, View] = {None: View(setup, None)}

    def changed(self) -> bool:
        """Whether the project's files may have changed since this was made. It takes one `stat` for each."""
        return list(map(mark, self.project.watched)) != self._marks

    def view(self, node: str | None = None) -> View:
        return self._views.get(node) or self._views.setdefault(node, View(self.setup, node))

    def session(self, budget: Budget | None = None, progress: Progress | None = None) -> Session:
        """Without a budget, it has one of its own under the process's cap."""
        return Session(self.setup.store, budget or Budget(settings.max_cost()), progress)

    def judge(self, row: Row, node: str | None = None, budget: Budget | None = None) -> Answers:
        view = self.view(node)
        batch = view.inputs.single(row)
        judged, wanted = view.look_up(batch, _NOTHING)
        session = self._recording(budget) if wanted else None
        while session and wanted:
            session.ask_once(wanted)
            judged, wanted = view.look_up(batch, session.refused)
        return view.answers(judged, session)

    async def ajudge(self, row: Row, node: str | None = None, budget: Budget | None = None) -> Answers:
        view = self.view(node)
        batch = view.inputs.single(row)
        judged, wanted = view.look_up(batch, _NOTHING)
        session = self._recording(budget) if wanted else None
        while session and wanted:
            await session.aask_once(wanted)
            judged, wanted = view.look_up(batch, session.refused)
        return view.answers(judged, session)

    def judge_each(
        self, rows: Sequence[Row], node: str | None, budget: Budget
    ) -> list[Answers | EngineError]:
        """`judge` for several rows that are asked together. A row that the engine refused gives its error."""
        view, session = self.view(node), self._recording(budget)
        batch = view.inputs.batch(rows, 1)
        judged = view.settled(batch, session)
        positions: list[dict[str, int]] = [{} for _ in rows]
        for name, each in judged.items():
            for row, line in enumerate(each.rows.carried[LINE]):
                positions[line - 1][name] = row
        outcomes: list[Answers | EngineError] = []
        for own in positions:
            try:
                outcomes.append(view.answers(judged, session, own))
            except EngineError as error:
                outcomes.append(error)
        return outcomes

    def _recording(self, budget: Budget | None) -> Session:
        session = self.session(budget)
        session.asked = set()
        return session


def _answers(
    judged: Judged, asked: set[Address] | None, rows: Mapping[str, int] | None
) -> dict[str, LiveAnswer] | None:
    row = judged.rows.size - 1 if rows is None else rows.get(judged.judgment.name, -1)
    if row < 0:
        return None
    found: dict[str, LiveAnswer] = {}
    for name, answered in judged.questions.items():
        answer, confidence = answered.answers[row], answered.confidence[row]
        assert answer and confidence is not None
        found[name] = {
            "label": answer.label,
            "p": confidence,
            "margin": answer.margin,
            "route": answered.routes[row] or "",
            "cached": not asked or (answered.origins[row].id, judged.digests[row][:8]) not in asked,
        }
    return found


def mark(path: Path) -> tuple[int, int, int] | None:
    """Differs after any edit to a file, or to a folder's list of files."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size
