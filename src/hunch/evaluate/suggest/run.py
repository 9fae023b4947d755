"""Rounds of rewriting. The rows that confirm a rewrite are never shown to the writer, nor used to pick one."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from hunch.disk import remove
from hunch.errors import HunchError, UsageError, did_you_mean
from hunch.evaluate.gold import gold_of
from hunch.evaluate.labelled import score_labelled
from hunch.evaluate.suggest.rewriting import Mistake, UnusableError, prompt, rewritten
from hunch.evaluate.suggest.saving import save_copy
from hunch.labels.reviews_file import read_reviews
from hunch.runner.checks import refuse_errors
from hunch.runner.job import Job
from hunch.runner.questions import BoundQuestion, bind
from hunch.runner.session import Session
from hunch.runner.side_questions import find_or_want
from hunch.runner.writing import Writer, Written
from hunch.spec.load import read_project
from hunch.spec.model import Judgment
from hunch.spec.state import shown_text
from hunch.stats.compare import fixed_and_broken, is_better, sign_test
from hunch.stats.rates import Bools, Estimate, paired_difference
from hunch.store.answers import Spend, total_spend

_FIRST_LOOK = 40


class Trial(Struct, frozen=True):
    """A rewrite against the wording that it was meant to improve."""

    rows: int
    accuracy: float
    gain: Estimate
    fixed: int
    broken: int
    p: float


class Rewrite(Struct, kw_only=True):
    round: int
    # "kept", "rejected", "unusable"; and with several rounds "dropped early" or "led its round".
    outcome: str = "rejected"
    reason: str | None = None
    file: Path | None = None
    # On the rows that pick a round's leader, and on those kept apart to confirm it.
    choosing: Trial | None = None
    judging: Trial | None = None
    # USD, for trying it.
    cost: float | None = 0.0


class SuggestReport(Struct, frozen=True, kw_only=True):
    judgment: str
    question: str
    teaching_rows: int
    judging_rows: int
    mistakes: int
    # Of the question as it stands, on the judging rows.
    accuracy: float
    rewrites: list[Rewrite]
    writer: Spend
    asked: Spend


class _Wording(Struct, frozen=True):
    written: Mapping[str, Any]
    bound: BoundQuestion


class Suggester:
    def __init__(
        self, job: Job, judgment: Judgment, question: str | None, writer: str, session: Session
    ) -> None:
        self._job, self._judgment, self._session = job, judgment, session
        self._name = name = _chosen_question(judgment, question)
        self._writer = Writer(writer)
        self._writer.prepare()
        self._step = job.pipeline.steps[judgment.name]
        own = next(bound for bound in self._step.questions if bound.question.name == name)
        self._original = _Wording(judgment.written["questions"][name], own)
        # A `ref()` is looked for beside a spec, where rewrites of the judgment that it names must not lie.
        self._folder = job.setup.store.suggestions / (self._judgment.name if self._judgment.upstream else "")
        self._rewrites: list[Rewrite] = []
        self._writing: list[Spend] = []

        reviews = read_reviews(judgment.reviews)
        self._scored = scored = score_labelled(job, session, {judgment.name: reviews})[judgment.name]
        self._gold = gold_of(scored, reviews)[name]
        rows = np.flatnonzero(self._gold.known)
        # One row for each text, so that none is on both sides.
        rows = rows[np.unique(scored.hashes[rows], return_index=True)[1]].tolist()
        self._lots = {row: _lot(scored.ids[row]) for row in rows}
        self._teaching = [row for row in rows if self._lots[row] % 2 == 0]
        self._judging = [row for row in rows if self._lots[row] % 2]
        if not self._teaching or not self._judging:
            raise UsageError(
                f"{name} has gold on {len(rows)} rows, too few; set `gold`, or run `hunch review`"
            )

    def suggest(self, count: int, rounds: int) -> SuggestReport:
        shown = self._teaching if rounds == 1 else [row for row in self._teaching if self._lots[row] % 4 == 0]
        if not (mistakes := self._mistakes(self._original, shown)):
            raise UsageError(
                f"{self._name} gets all {len(shown)} teaching rows right: there is nothing to learn from"
            )
        self._clear_folder()
        if rounds == 1:
            for rewrite, wording in self._write(self._original, mistakes, count, 1):
                self._confirm(rewrite, wording, count)
        elif winner := self._improve(shown, count, rounds):
            self._confirm(*winner, 1)
        return SuggestReport(
            judgment=self._judgment.name,
            question=self._name,
            teaching_rows=len(self._teaching),
            judging_rows=len(self._judging),
            mistakes=len(mistakes),
            accuracy=float(self._hits(self._original, self._judging).mean()),
            rewrites=self._rewrites,
            writer=total_spend(self._writing),
            asked=self._session.total,
        )

    def _confirm(self, rewrite: Rewrite, wording: _Wording, among: int) -> None:
        trial = rewrite.judging = self._trial(rewrite, wording, self._original, self._judging)
        rewrite.outcome = "kept" if is_better(trial.fixed, trial.broken, among) else "rejected"

    def _improve(self, shown: list[int], count: int, rounds: int) -> tuple[Rewrite, _Wording] | None:
        choosing = [row for row in self._teaching if self._lots[row] % 4]
        best, winner = self._original, None
        for number in range(1, rounds + 1) if choosing else ():
            if not (mistakes := self._mistakes(best, shown)):
                break
            if leader := self._race(self._write(best, mistakes, count, number), best, choosing):
                leader[0].outcome, winner, best = "led its round", leader, leader[1]
        return winner

    def _race(
        self, field: list[tuple[Rewrite, _Wording]], best: _Wording, rows: list[int]
    ) -> tuple[Rewrite, _Wording] | None:
        """Successive halving: on twice the rows each time, only the better half of those not behind goes on."""
        size = max(_FIRST_LOOK, len(rows) // 4)
        while field:
            lead = {}
            for rewrite, wording in field:
                trial = rewrite.choosing = self._trial(rewrite, wording, best, rows[:size])
                lead[id(rewrite)] = trial.fixed - trial.broken
            field.sort(key=lambda each: -lead[id(each[0])])
            if size >= len(rows):
                return field[0] if lead[id(field[0][0])] > 0 else None
            going_on = sum(lead[id(rewrite)] >= 0 for rewrite, _ in field[: (len(field) + 1) // 2])
            for rewrite, _ in field[going_on:]:
                rewrite.outcome = "dropped early"
            field, size = field[:going_on], 2 * size
        return None

    def _write(
        self, base: _Wording, mistakes: list[Mistake], count: int, number: int
    ) -> list[tuple[Rewrite, _Wording]]:
        cautions = self._step.engine.notes([base.bound.question])
        prompts = [prompt(base.written, mistakes, cautions, attempt) for attempt in range(count)]
        usable = []
        for reply in self._writer.write(prompts, self._session, self._judgment.name):
            self._writing.append(reply.spend)
            rewrite = Rewrite(round=number)
            try:
                usable.append((rewrite, self._saved(base, reply, rewrite)))
            except UnusableError as error:
                rewrite.outcome, rewrite.reason = "unusable", str(error)
            self._rewrites.append(rewrite)
        return usable

    def _saved(self, base: _Wording, reply: Written, rewrite: Rewrite) -> _Wording:
        """What is tried is the saved file, so that adopting it asks nothing again."""
        written = rewritten(base.written, reply)
        file = self._folder / f"{self._judgment.name}.{self._name}.{len(self._rewrites)}.yml"
        save_copy(self._judgment, file, {self._name: written})
        try:
            project = read_project(file)
            refuse_errors(project.findings)
            question = next(
                q for q in project.judgments[self._judgment.name].questions if q.name == self._name
            )
            for problem in self._step.engine.problems(question):
                raise UsageError(problem)
        except HunchError as error:
            remove(file)
            raise UnusableError(str(error)) from None
        rewrite.file = file
        return _Wording(written, bind(question, self._step.engine, self._judgment.name))

    def _clear_folder(self) -> None:
        for old in self._folder.glob(f"{self._judgment.name}.{self._name}.*.yml"):
            remove(old)
        for above in self._job.project.lineage(*self._judgment.upstream):
            save_copy(above, self._folder / f"{above.name}.yml", {})

    def _trial(self, rewrite: Rewrite, new: _Wording, old: _Wording, rows: list[int]) -> Trial:
        before, spent = self._hits(old, rows), self._session.total.cost
        after, now = self._hits(new, rows), self._session.total.cost
        known = rewrite.cost is not None and spent is not None and now is not None
        rewrite.cost = (rewrite.cost or 0) + (now or 0) - (spent or 0) if known else None
        fixed, broken = fixed_and_broken(before, after)
        gain = paired_difference(fixed, broken, len(rows))
        return Trial(len(rows), float(after.mean()), gain, fixed, broken, sign_test(fixed, broken))

    def _hits(self, wording: _Wording, rows: Sequence[int]) -> Bools:
        return np.array(
            [got in self._gold.labels_at(row) for row, got in zip(rows, self._labels(wording, rows))], bool
        )

    def _mistakes(self, wording: _Wording, rows: Sequence[int]) -> list[Mistake]:
        return [
            Mistake(shown_text(state), got, " or ".join(gold))
            for row, state, got in zip(rows, self._scored.states.at(rows), self._labels(wording, rows))
            if got and got not in (gold := self._gold.labels_at(row))
        ]

    def _labels(self, wording: _Wording, rows: Sequence[int]) -> list[str | None]:
        """The first engine's, before any escalation. None where it refused."""
        bound, session = wording.bound, self._session
        sent = self._step.sent(self._original.bound, self._scored.states.at(rows))

        found = session.settle(lambda backlog: find_or_want(session, backlog, [bound], sent))
        return [answer.label if answer else None for answer in found[bound.id]]


def _lot(row_id: str) -> int:
    return int(sha256(json.dumps(["split", row_id], ensure_ascii=False).encode()).hexdigest()[:8], 16)


def _chosen_question(judgment: Judgment, name: str | None) -> str:
    names = [] if judgment.is_union else [each.name for each in judgment.questions if not each.multi]
    if not names or name in judgment.multis:
        raise UsageError("a union or a multi cannot be rewritten; name a branch, or another question")
    if name is None and len(names) > 1:
        raise UsageError(f"choose a question with --question: {', '.join(names)}")
    if name is not None and name not in names:
        raise UsageError(f"{judgment.name} has no question {name!r}{did_you_mean(name, names)}")
    return name or names[0]
