"""What `run` does when a spec has changed since its table was written: `freeze` and `new_rows_only`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec import structs

from hunch.answers import Answer, answer_from_probabilities, checked_answer, labels_of
from hunch.runner.batch import Batch
from hunch.runner.job import Job
from hunch.runner.questions import BoundQuestion, question_id
from hunch.spec.model import DERIVED_KEY
from hunch.spec.state import state_hash
from hunch.store import Store
from hunch.store.answers import StoredAnswer, StoredQuestion, address_of
from hunch.store.database import marks
from hunch.store.sqlite import Connection, scratch_database
from hunch.store.tables import Table


def freeze_refusal(job: Job) -> str | None:
    tables = job.setup.store.tables
    changed = []
    for judgment in job.judgments:
        if judgment.on_change == "freeze":
            # Other rows are no way around a freeze.
            last = tables.find(job.setup.place(judgment, own_source=True)) or tables.find(
                job.setup.place(judgment)
            )
            if last and last.run.spec_hash != judgment.spec_hash:
                changed.append(judgment.name)
    if not changed:
        return None
    return (
        f"on_change: freeze, and {changed} changed since the last complete run: nothing asked. "
        "`hunch diff` shows what the change does; `hunch run --allow-change` accepts it"
    )


@contextmanager
def keeping_old_answers(job: Job, *, remember: bool = False) -> Iterator[None]:
    """Within this, rows of a `new_rows_only` judgment keep their last answers while their text is the same.

    With `remember`, the last table's answers are recorded, for when the next one lacks some of its rows.
    """
    store = job.setup.store
    steps = [step for step in job.pipeline.steps.values() if step.judgment.on_change == "new_rows_only"]
    with scratch_database() as scratch:
        for number, step in enumerate(steps):
            key = job.keys[step.judgment.name]
            table = store.tables.find(job.setup.place(step.judgment))
            if table and key in table.columns:
                old = OldAnswers(store, scratch, f"old_{number}", table, key, step.questions, remember)
                step.stand_in = partial(_put_back, old, key)
        try:
            yield
        finally:
            for step in steps:
                step.stand_in = None


def _put_back(
    old: "OldAnswers",
    key: str,
    bound: BoundQuestion,
    rows: Batch,
    digests: Sequence[bytes],
    answers: list[Answer | None],
    origins: list[BoundQuestion],
) -> None:
    for row, (origin, answer) in old.kept(bound.question.name, rows.columns[key], digests).items():
        origins[row], answers[row] = origin, answer


class OldAnswers:
    def __init__(
        self,
        store: Store,
        scratch: Connection,
        name: str,
        table: Table,
        key: str,
        questions: Sequence[BoundQuestion],
        remember: bool,
    ) -> None:
        self._store = store
        self._scratch = scratch
        self._name = name
        self._key = key
        self._questions = {bound.question.name: bound for bound in questions}
        self._origins: dict[tuple[BoundQuestion, int], tuple[BoundQuestion, StoredQuestion] | None] = {}
        scratch.execute(
            f"CREATE TABLE {name} (question, row, shash, key, PRIMARY KEY (question, shash, row))"
        )
        insert = f"INSERT OR REPLACE INTO {name} VALUES (?,?,?,?)"
        for earlier in store.runs.reported(table.name):
            scratch.executemany(insert, earlier)
        for question in (name for name in self._questions if f"{name}_key" in table.columns):
            hashes = store.runs.hunch_ai_state_hashes(table.run, question)
            for rows in store.tables.read(table, [key, f"{question}_key"]):
                last = [
                    (question, self._known_as(row), hashes.get(row) or old[16:32], old)
                    for row, old in rows
                    if old
                ]
                scratch.executemany(insert, last)
                if remember:
                    store.runs.remember(table.name, last)

    def _known_as(self, row: str) -> str:
        """A derived id changes with any cell of its row, so such a row goes by its state alone."""
        return "" if self._key == DERIVED_KEY else row

    def kept(
        self, question: str, ids: Sequence[str], digests: Sequence[bytes]
    ) -> dict[int, tuple[BoundQuestion, Answer]]:
        """The old answers of some rows, by position, each with the question as it was then asked."""
        bound, hashes, kept = self._questions[question], list(map(state_hash, digests)), {}
        sql = (
            f"SELECT row, shash, key FROM {self._name} WHERE question = ? AND shash IN ({marks(len(hashes))})"
        )
        found = self._scratch.execute(sql, (bound.question.name, *hashes)) if hashes else ()
        old = {(row, shash): key for row, shash, key in found if not key.startswith(bound.key_prefix)}
        for position, (row, digest) in enumerate(zip(ids, digests) if old else ()):
            key = old.get((self._known_as(row), hashes[position]))
            stored = self._stored(key, digest, bound) if key else None
            if stored and (origin := self._origin(bound, stored.question)):
                kept[position] = origin[0], _over(bound.question.labels, origin[1].labels, stored.answer)
        return kept

    def _stored(self, key: str, digest: bytes, bound: BoundQuestion) -> StoredAnswer | None:
        answers = self._store.answers
        if address := address_of(key):
            return answers.get(address)
        # hunch-ai's key does not tell what was asked, so its answer is filed under a question of its own.
        for text, model, tokens in answers.hunch_ai_answers([key]).values():
            try:
                raw = json.loads(text)
                labels = labels_of(raw)
                answer = checked_answer(bound.question.type, labels, raw)
            except (TypeError, ValueError):
                return None
            number = question_id("hunch-ai", [bound.id, labels])
            stored = StoredAnswer(number, digest, answer, model, tokens, None)
            answers.describe([StoredQuestion(number, model, bound.question.type, None, labels)])
            answers.save([stored])
            return stored
        return None

    def _origin(self, bound: BoundQuestion, number: int) -> tuple[BoundQuestion, StoredQuestion] | None:
        """None when the question now has another type, so that its old answers mean nothing."""
        if (bound, number) not in self._origins:
            old = self._store.answers.question(number)
            self._origins[bound, number] = (
                (structs.replace(bound, id=number, model=old.engine), old)
                if old and old.type == bound.question.type
                else None
            )
        return self._origins[bound, number]


def _over(labels: Sequence[str], old_labels: Sequence[str], answer: Answer) -> Answer:
    """An old answer with its probabilities laid out for today's labels."""
    if labels == old_labels:
        return answer
    old = dict(zip(old_labels, answer.probabilities))
    moved = answer_from_probabilities(labels, [old.get(label, 0.0) for label in labels])
    return structs.replace(answer, packed=moved.packed)
