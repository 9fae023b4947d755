"""One judgment's table under `agreement`: its distinct states, the cascade over them, and the local answers."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from msgspec.structs import replace

from hunch.answers import Answer, answer_from_probabilities
from hunch.engines import engine_for
from hunch.rows.base import BATCH_ROWS
from hunch.runner.agreement import LOCAL_MODEL, Agreed
from hunch.runner.agreement.cascade import FIRST_ROUND, NO_DECISION, UNKNOWN, Cascade, LocalAnswers, States
from hunch.runner.backlog import Backlog, Estimates
from hunch.runner.batch import Batch, taken
from hunch.runner.embeddings import embeddings
from hunch.runner.job import Job
from hunch.runner.judged import REVIEW, Judged
from hunch.runner.questions import BoundQuestion, question_id
from hunch.runner.session import Progress, Session
from hunch.runner.step import Step
from hunch.spec.model import Judgment
from hunch.stats.audit import Audit, Items, fewest_draws
from hunch.stats.classifier import Codes
from hunch.store.answers import Spend, StoredAnswer, total_spend

ENCODER = "minilm"
ALPHA = 0.05


class AgreedTable:
    def __init__(self, job: Job, session: Session, judgment: Judgment, *, learn: bool) -> None:
        """With `learn`, it asks for whatever decides which rows reach the judgment. Without, it never asks."""
        self._learn = learn
        assert judgment.agreement and judgment.state
        self._job, self._session, self._judgment = job, session, judgment
        self._level = judgment.agreement
        # The rows have passed `where` already, and a chain's probability belongs to a row, not to its state.
        bare = replace(judgment, where=None, chain=False)
        self._step = Step(
            job.project, bare, job.setup.store, lambda model: engine_for(model, judgment.folder)
        )
        self._columns: dict[str, list[Any]] = {name: [] for name in judgment.state.columns}
        self._states: list[str] = []
        self._rows_of: dict[bytes, int] = {}
        session.settle(self._gather)
        self._digests = list(self._rows_of)
        self._content = sha256(b"".join(b"%s%d," % each for each in sorted(self._rows_of.items()))).digest()
        self._local = [self._local_question(bound) for bound in self._step.questions]

    def _gather(self, backlog: Backlog) -> None:
        self._states, self._rows_of, self._columns = [], {}, {name: [] for name in self._columns}
        name = self._judgment.name
        above = [each.name for each in self._job.project.lineage(*self._judgment.upstream)]
        for batch in self._job.batches(self._session):
            for upstream in batch.keys() & above if self._learn else ():
                backlog.add(batch[upstream].wanted)
            if not backlog and name in batch:
                self._add(batch[name])

    def _add(self, judged: Judged) -> None:
        new = []
        for row, digest in enumerate(judged.digests):
            if digest not in self._rows_of:
                new.append(row)
            self._rows_of[digest] = self._rows_of.get(digest, 0) + 1
        self._states += taken(judged.states, new)
        for name, cells in self._columns.items():
            cells += taken(judged.rows.columns[name], new)

    def _local_question(self, bound: BoundQuestion) -> BoundQuestion:
        """The guarantee is for these rows and these questions together, so its answers serve no others."""
        asked = [(each.id, each.question.act, each.question.escalate) for each in self._step.questions]
        number = question_id(LOCAL_MODEL, [bound.id, asked, self._level, self._content.hex()])
        return replace(bound, id=number, model=LOCAL_MODEL)

    def settle(self) -> Agreed:
        """Have the job use the local answers for these rows, after learning and auditing if there are none."""
        everything = np.arange(len(self._digests))
        outcomes = self._outcomes(everything, None)
        unknown = np.flatnonzero((outcomes == UNKNOWN).any(axis=1))
        if self._learn and len(unknown) and not self._guesses(self._local[0], unknown):
            self._save(self._cascade(outcomes, len(unknown)))
            unknown = np.flatnonzero((self._outcomes(everything, None) == UNKNOWN).any(axis=1))
        local = {bound.question.name: (bound, self._guesses(bound, unknown)) for bound in self._local}

        def stand_in(
            bound: BoundQuestion,
            rows: Batch,
            digests: Sequence[bytes],
            answers: list[Answer | None],
            origins: list[BoundQuestion],
        ) -> None:
            origin, guesses = local[bound.question.name]
            for row, digest in enumerate(digests):
                if answers[row] is None and digest in guesses:
                    answers[row], origins[row] = guesses[digest], origin

        self._job.pipeline.steps[self._judgment.name].stand_in = stand_in
        spared = [
            at for at in unknown.tolist() if self._digests[at] in local[self._local[0].question.name][1]
        ]
        rows = sum(self._rows_of[self._digests[at]] for at in spared)
        return Agreed(self._level, rows, self._price_of(spared))

    def _guesses(self, local: BoundQuestion, states: Items) -> dict[bytes, Answer]:
        digests = taken(self._digests, states.tolist())
        found = self._session.store.answers.lookup([local.id])(digests)[local.id]
        return {digest: answer for digest, answer in zip(digests, found) if answer}

    def _cascade(self, outcomes: Codes, unknown: int) -> LocalAnswers | None:
        weights = np.array(list(self._rows_of.values()), dtype=float)
        allowed = int((1 - self._level) * weights.sum() + 1e-9)
        to_learn = max(0, FIRST_ROUND - (len(weights) - unknown))
        if to_learn + fewest_draws(unknown, allowed, ALPHA) > 0.8 * unknown:
            return None
        session, progress = self._session, self._session.progress
        # A missing key is better named before the rows are embedded than after.
        self._step.engine.prepare(progress.note)
        vectors = embeddings(session.store, ENCODER, self._digests, self._states, progress.note)
        bars = [
            np.array([[(q.act or {}).get(label, 0.0) for label in q.labels]])
            for q in self._judgment.questions
        ]
        # A run that is taken up again knows more answers, and so draws afresh.
        rng = np.random.default_rng([unknown, *self._content])

        def ask(states: Items) -> Codes:
            progress.note(
                f"{self._judgment.name}: learning from the engine's answers to {len(states):,} more rows"
            )
            return session.settle(lambda backlog: self._outcomes(states, backlog))

        session.progress = _NotesOnly(progress)
        try:
            return Cascade(States(vectors, weights, outcomes, bars), ask, Audit(allowed, ALPHA), rng).run()
        finally:
            session.progress = progress

    def _judged(self, states: Sequence[int]) -> Iterator[Judged]:
        for start in range(0, len(states), BATCH_ROWS):
            some = states[start : start + BATCH_ROWS]
            rows = Batch(len(some), {name: taken(cells, some) for name, cells in self._columns.items()})
            yield self._step.judge(rows, self._session.refused)

    def _outcomes(self, states: Items, backlog: Backlog | None) -> Codes:
        parts = [np.empty((0, len(self._judgment.questions)), np.intp)]
        for judged in self._judged(states.tolist()):
            if backlog is not None:
                backlog.add(judged.wanted)
            parts.append(np.array([_codes(judged, bound) for bound in self._step.questions], np.intp).T)
        return np.vstack(parts)

    def _save(self, answers: LocalAnswers | None) -> None:
        if answers is None or not len(answers.states):
            return
        store, digests = self._session.store, taken(self._digests, answers.states.tolist())
        store.answers.describe([replace(bound.stored, engine=LOCAL_MODEL) for bound in self._local])
        # In one transaction: a part of them would pass for the whole.
        store.answers.save(
            [
                StoredAnswer(
                    bound.id, digest, answer_from_probabilities(bound.question.labels, row), LOCAL_MODEL, 0, 0
                )
                for bound, shares in zip(self._local, answers.probabilities)
                for digest, row in zip(digests, map(np.ndarray.tolist, shares))
            ]
        )

    def _price_of(self, states: Sequence[int]) -> Spend:
        estimates = Estimates()
        for judged in self._judged(states):
            estimates.add(judged.wanted)
        return total_spend(estimates.by_judgment.values())


def _codes(judged: Judged, bound: BoundQuestion) -> list[int]:
    answered = judged.questions[bound.question.name]
    places = {label: code for code, label in enumerate(bound.question.labels)}
    return [
        NO_DECISION if route == REVIEW else UNKNOWN if answer is None else places[answer.label]
        for answer, route in zip(answered.answers, answered.routes)
    ]


class _NotesOnly(Progress):
    """There are dozens of rounds, and one line for each is enough."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def note(self, text: str) -> None:
        self._progress.note(text)
