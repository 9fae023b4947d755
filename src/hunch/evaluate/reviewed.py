"""A stored table with the reviewers' verdicts in place of the model's answers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from hunch.errors import NoResultsError, UsageError
from hunch.labels.reviews import Verdict
from hunch.labels.reviews_file import read_reviews
from hunch.labels.spellings import spellings_of
from hunch.runner.judged import ACT, REVIEW
from hunch.runner.results import current_table
from hunch.runner.setup import Setup
from hunch.spec.columns import key_column, question_columns
from hunch.spec.model import YES, Judgment, Question
from hunch.spec.state import state_hash
from hunch.store.answers import address_of
from hunch.store.tables import Table


class ReviewedTable:
    def __init__(self, setup: Setup, judgment: Judgment, table: Table) -> None:
        self._setup, self._judgment, self._table = setup, judgment, table
        self._key = key_column(judgment, table.columns)
        added = [f"{each.name}_{what}" for each in judgment.questions for what in ("model", "verdict")]
        for name in set(added) & set(table.columns):
            raise UsageError(f"--reviewed adds a column {name!r}, which {table.name} already has")
        self.columns = (*table.columns, *added)
        reviews = read_reviews(judgment.reviews)
        # By question and row id: the verdict, and its labels as the spec spells them.
        self._verdicts: dict[str, dict[str, tuple[Verdict, Collection[str]]]] = {}
        self.unapplied = len(reviews.standing)
        for question in judgment.questions:
            rows = list(self._rows_with(reviews.hashes, judgment, question.name))
            labels = self._labels(question, reviews.of(question.name))
            matched = reviews.match(
                question.name, [(at, *row) for at, row in enumerate(rows)], _among(labels)
            )
            self._verdicts[question.name] = {
                rows[at][0]: (verdict, labels[verdict.labels]) for at, verdict in matched.by_row.items()
            }
            self.unapplied -= len(reviews.of(question.name)) - len(matched.detached) - len(matched.unusable)
        self.applied = len(reviews.standing) - self.unapplied

    def batches(self) -> Iterator[list[Sequence[Any]]]:
        key, questions = self.columns.index(self._key), self._judgment.questions
        answers = [self.columns.index(question.name) for question in questions]
        reviewed = {row_id for verdicts in self._verdicts.values() for row_id in verdicts}
        for batch in self._setup.store.tables.read(self._table):
            rows = [(*row, *(cell for at in answers for cell in (row[at], None))) for row in batch]
            yield [self._corrected(row) if row[key] in reviewed else row for row in rows]

    def _corrected(self, row: Sequence[Any]) -> Sequence[Any]:
        cells = dict(zip(self.columns, row))
        for question in self._judgment.questions:
            name, verdicts = question.name, self._verdicts[question.name]
            if cells[self._key] not in verdicts:
                continue
            verdict, labels = verdicts[cells[self._key]]
            changes: dict[str, Any] = {"_verdict": verdict.verdict, "_route": ACT if labels else REVIEW}
            if labels:
                label = cells[name] if cells[name] in labels else min(labels)
                changes |= {"": label, "_p": 1.0, "_pyes": float(label == YES)}
            own = {*question_columns(question), f"{name}_verdict"}
            cells.update((name + end, value) for end, value in changes.items() if name + end in own)
        for parent, options in self._judgment.multis.items():
            if all(cells[each.name] for each in options):
                cells[parent] = "|".join(q.multi.option for q in options if q.multi and cells[q.name] == YES)
        return list(cells.values())

    def _labels(
        self, question: Question, verdicts: list[Verdict]
    ) -> Mapping[tuple[str, ...], Collection[str]]:
        """By the labels as written, for the verdicts that still name an option."""
        spellings = spellings_of(self._judgment, question)
        also = self._setup.project.labels_of(question.name)
        read = {verdict.labels: spellings.verdict(verdict, also) for verdict in verdicts}
        return {written: labels for written, labels in read.items() if labels is not None}

    def _rows_with(
        self, hashes: Collection[str], judgment: Judgment, question: str
    ) -> Iterator[tuple[str, str]]:
        """(id, state hash). An answer's key holds the hash; a union's keys are in its branches' tables."""
        if judgment.is_union:
            for branch in judgment.upstream:
                yield from self._rows_with(hashes, self._setup.project.judgments[branch], question)
            return
        table = current_table(self._setup, judgment)
        if table.run.run_id != self._table.run.run_id:
            raise NoResultsError(f"{table.name} was run after {self._table.name}: `hunch run` aligns them")
        for batch in self._setup.store.tables.read(table, [self._key, f"{question}_key"]):
            for row_id, key in batch:
                if (address := address_of(key or "")) and state_hash(address[1]) in hashes:
                    yield row_id, state_hash(address[1])


def _among(usable: Collection[tuple[str, ...]]) -> Callable[[Verdict], bool]:
    return lambda verdict: verdict.labels in usable
