"""What a judgment made of a batch: the pipeline's one result, which every command reads."""

from collections.abc import Callable, Mapping, Sequence
from operator import add
from typing import Any

from msgspec import Struct

from hunch.answers import Answer, first_probability
from hunch.runner.batch import Batch
from hunch.runner.questions import BoundQuestion, Wanted
from hunch.spec.columns import PATH_P
from hunch.spec.model import YES, Judgment, Question

ACT, REVIEW = "act", "review"


class Sent(Struct, frozen=True):
    """Each row's state as an engine gets it, and the digest that addresses its answer."""

    digests: Sequence[bytes]
    states: Sequence[str]


class Answered(Struct):
    """One question over a batch. An answer is None while it is missing, or when it was refused."""

    answers: list[Answer | None]
    # Who gave each answer. Its labels name the answer's probabilities: a union's branches differ in them.
    origins: list[BoundQuestion]
    # The label's probability times the row's path probability.
    confidence: list[float | None]
    # "act", "review", or "" for a question without `act`.
    routes: list[str | None]
    # The answers before escalation.
    first: list[Answer | None]
    # How many answers of the second engine were read, whether or not they were used.
    escalations: int = 0

    def labels(self) -> list[str | None]:
        return [None if answer is None else answer.label for answer in self.answers]


class Judged(Struct):
    judgment: Judgment
    # The rows that `where` kept, as they came in.
    rows: Batch
    # Each row's state as JSON text, and its digest.
    states: Sequence[str]
    digests: Sequence[bytes]
    questions: dict[str, Answered]
    # The chance that each row belongs here; None when it is 1 for all.
    path: Sequence[float] | None
    # The state columns after redaction, which is how they may be stored or shown.
    redacted: Mapping[str, Sequence[Any]]
    # What the store lacks, and why the engine refused the rows at these positions.
    wanted: Sequence[Wanted] = ()
    errors: Mapping[int, str] | None = None
    rows_in: int = 0
    # Rows left out because they need an upstream answer that is missing or was refused.
    undecided: Batch | None = None

    # For the questions that are sent with demonstrations.
    demonstrated: Mapping[BoundQuestion, Sent] | None = None

    def sent(self, bound: BoundQuestion) -> Sent:
        return (self.demonstrated or {}).get(bound) or Sent(self.digests, self.states)

    def answer_columns(self) -> dict[str, Sequence[Any]]:
        """The columns that this judgment adds."""
        if self.judgment.is_union:
            return {}
        path = _rounded(self.path, 4) if self.path else [1.0] * self.rows.size
        columns: dict[str, Sequence[Any]] = {PATH_P: path}
        for question in self.judgment.questions:
            columns.update(_question_columns(question, self.questions[question.name]))
        for parent, options in self.judgment.multis.items():
            names = [option.multi.option for option in options if option.multi]
            columns[parent] = [
                None if None in labels else "|".join([n for n, label in zip(names, labels) if label == YES])
                for labels in zip(*(columns[option.name] for option in options))
            ]
        return columns

    def key_columns(self) -> dict[str, Sequence[Any]]:
        """Each question's `_key` column, which names its answers in the store."""
        states = list(map(bytes.hex, self.digests))
        columns: dict[str, Sequence[Any]] = {}
        for name, answered in self.questions.items():
            prefix = {origin: origin.key_prefix for origin in set(answered.origins)}
            keys = map(add, map(prefix.__getitem__, answered.origins), states)
            columns[f"{name}_key"] = (
                list(keys) if all(answered.answers) else [a and key for a, key in zip(answered.answers, keys)]
            )
            for bound, sent in (self.demonstrated or {}).items():
                columns[f"{name}_key"] = [
                    key and prefix[bound] + digest.hex() if origin is bound else key
                    for key, origin, digest in zip(columns[f"{name}_key"], answered.origins, sent.digests)
                ]
        return columns


def _question_columns(question: Question, answered: Answered) -> dict[str, Sequence[Any]]:
    name = question.name
    columns: dict[str, Sequence[Any]] = {
        name: answered.labels(),
        f"{name}_p": _rounded(answered.confidence, 3),
    }
    if question.type == "noul":
        columns[f"{name}_pyes"] = _p_yes(answered.answers)
    if question.act:
        columns[f"{name}_route"] = answered.routes
    if question.names_answerer:
        columns[f"{name}_by"] = [
            answer and origin.model for answer, origin in zip(answered.answers, answered.origins)
        ]
    return columns


class _Memo(dict[Any, Any]):
    """`round` is slow, and engines that report two decimals repeat few values."""

    def __init__(self, function: Callable[[Any], float]) -> None:
        self[None] = None
        self._function = function

    def __missing__(self, value: Any) -> float:
        result = self[value] = self._function(value)
        return result


def _rounded(values: Sequence[float | None], places: int) -> list[float | None]:
    return list(map(_Memo(lambda value: round(value, places)).__getitem__, values))


def _p_yes(answers: list[Answer | None]) -> list[float | None]:
    rounded = _Memo(lambda packed: round(first_probability(packed), 3))
    return [None if answer is None else rounded[answer.packed] for answer in answers]


def decided(
    question: Question,
    answers: list[Answer | None],
    origins: list[BoundQuestion],
    path: Sequence[float] | None,
) -> Answered:
    """Work out each answer's confidence and route."""
    confidence = [None if answer is None else answer.p for answer in answers]
    if path:
        confidence = [c and c * p for c, p in zip(confidence, path)]
    routes: list[str | None]
    if act := question.act:
        # An answer kept from an earlier wording may have a label that no longer exists: review it.
        routes = []
        for answer, c in zip(answers, confidence):
            routes.append(
                None if answer is None or c is None else ACT if c >= act.get(answer.label, 2) else REVIEW
            )
    else:
        routes = [""] * len(answers)
    return Answered(answers, origins, confidence, routes, answers)
