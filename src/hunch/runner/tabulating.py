"""What a run keeps of each batch: its counts and its part of each table, or else the answers that it lacks."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from hunch.runner.batch import Batch
from hunch.runner.judged import REVIEW, Judged
from hunch.runner.pipeline import Pipeline
from hunch.runner.questions import Wanted
from hunch.spec.columns import ERROR, RUN_ID
from hunch.store.answers import Address


class QuestionCounts(Struct):
    labels: Counter[str]
    review: int
    escalated: int


class Part(Struct):
    """One judgment over one batch. Only the first two fields are filled in while answers are missing."""

    keys: Sequence[str]
    wanted: Sequence[Wanted]
    rows_in: int = 0
    blocked_rows: int = 0
    refused_rows: int = 0
    answers_read: int = 0
    # Why the engine refused a row, by its id.
    refusals: dict[str, str] = field(default_factory=dict)
    questions: dict[str, QuestionCounts] = field(default_factory=dict)
    columns: Sequence[Sequence[Any]] = ()


class Task(Struct):
    batch: Batch
    roots: Collection[str]
    # An earlier batch lacks answers, so this pass will write nothing.
    planning: bool


# By judgment.
Parts = dict[str, Part]


class Tabulator(Struct, frozen=True):
    """All that one pass needs to turn a batch into parts, in this process or another."""

    pipeline: Pipeline
    refused: Mapping[Address, str]
    # By judgment: its key column, and its table's columns unless none is written.
    keys: Mapping[str, str]
    tables: Mapping[str, Sequence[str]]
    run_id: str

    def __call__(self, task: Task) -> Parts:
        judged = self.pipeline.judge(task.batch, self.refused, task.roots)
        parts = {name: Part(each.rows.columns[self.keys[name]], each.wanted) for name, each in judged.items()}
        if not task.planning and not any(part.wanted for part in parts.values()):
            for name, part in parts.items():
                self._fill(part, judged[name])
        return parts

    def _fill(self, part: Part, judged: Judged) -> None:
        name, size, errors = judged.judgment.name, judged.rows.size, judged.errors or {}
        columns = self.pipeline.visible_columns(judged)
        part.rows_in = judged.rows_in
        part.blocked_rows = judged.undecided.size if judged.undecided else 0
        part.refused_rows = len(errors)
        part.refusals = {columns[self.keys[name]][row]: reason for row, reason in errors.items()}
        for question, answered in judged.questions.items():
            counts = QuestionCounts(
                Counter(filter(None, columns[question])), answered.routes.count(REVIEW), 0
            )
            part.questions[question] = counts
            if not judged.judgment.is_union:
                part.answers_read += (
                    sum(map(bool, answered.first)) if errors else size
                ) + answered.escalations
                if answered.escalations:
                    counts.escalated = sum(a is not b for a, b in zip(answered.answers, answered.first))
        if table := self.tables.get(name):
            columns[ERROR] = list(map(errors.get, range(size))) if ERROR in table else ()
            if not judged.judgment.is_union:
                columns.update(judged.key_columns(), **{RUN_ID: [self.run_id] * size})
            part.columns = [columns[column] for column in table]


# Gives a tabulator's result for each task, in order. In one process it is `map`.
Spread = Callable[[Tabulator, Iterable[Task]], Iterator[Parts]]
