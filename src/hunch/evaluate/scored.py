"""One pass over a job, kept as compact arrays: what every measurement starts from."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from msgspec import Struct
from numpy.typing import DTypeLike, NDArray

from hunch.answers import SCALE, Answer
from hunch.runner.backlog import Backlog
from hunch.runner.job import Job
from hunch.runner.judged import ACT, REVIEW, Answered, Judged
from hunch.runner.questions import Wanted
from hunch.runner.session import Session
from hunch.spec.columns import WEIGHT
from hunch.spec.model import Judgment, Question
from hunch.stats.rates import Bools, Floats

Codes = NDArray[np.int32]
# Something more to keep about each row of a batch, such as a column.
Extra = Callable[[Judged], Sequence[Hashable]]
# Looks at each batch that is scored, and may give another in its place.
SeenAs = Callable[[dict[str, Judged]], dict[str, Judged]]

# The label code of a row that the engine refused.
REFUSED = -1
_NO_ANSWER = Answer("", 0.0, 0.0, b"")


class Coded(Struct, frozen=True):
    """A column in which each row holds the position of its value."""

    codes: Codes
    values: Sequence[Any]

    def cells(self, rows: Any = slice(None)) -> list[Any]:
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))

    def where(self, test: Callable[[Any], object]) -> Bools:
        return np.array([bool(test(value)) for value in self.values], dtype=bool)[self.codes]


class ScoredQuestion(Struct, frozen=True, kw_only=True):
    """One question over all rows. A refused row has the label REFUSED and zero for every number."""

    question: Question
    # Positions in `question.labels`: the final answer, and the one before escalation.
    label: Codes
    first: Codes
    # The label's own probability, and that times the row's path probability.
    p: Floats
    confidence: Floats
    margin: Floats
    # Routed to act, and to review. Neither, for a question without `act`.
    acted: Bools
    unsure: Bools
    # The second engine's answer is the one used.
    escalated: Bools
    # The gold column's cells as written; all empty when there is none.
    key: Coded
    # Rows × `question.labels`, if asked for.
    probabilities: NDArray[np.float32] | None

    @property
    def answered(self) -> Bools:
        return self.label >= 0

    @property
    def p_yes(self) -> Floats:
        """For a yes/no question. A refused row is undecided: 0.5."""
        return np.where(self.answered, np.where(self.label == 0, self.p, (1 - self.p).round(9)), 0.5)

    def label_at(self, row: int) -> str | None:
        return self.question.labels[self.label[row]] if self.label[row] >= 0 else None


class States:
    """Each row's redacted and clipped state, as JSON text. Past a few megabytes they wait on disk."""

    def __init__(self) -> None:
        # Rows are read one at a time from all over it, so a large buffer would only be wasted.
        self._file = tempfile.SpooledTemporaryFile(4_000_000, buffering=512)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._starts = _Array(np.int64)
        self._starts.add([0])

    def add(self, states: Sequence[str]) -> None:
        # JSON text holds no raw line feed.
        lines = "\n".join([*states, ""]).encode()
        self._starts.add(self._file.tell() + 1 + np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")))
        self._file.write(lines)

    def at(self, rows: Sequence[int] | NDArray[np.intp]) -> list[str]:
        """In the order asked for, once all are added."""
        wanted, found = np.asarray(rows, np.intp), []
        with self._lock:
            starts = self._starts.whole()
            for start, end in zip(starts[wanted].tolist(), starts[wanted + 1].tolist()):
                self._file.seek(start)
                found.append(self._file.read(end - start - 1).decode())
        return found


class Scored(Struct, frozen=True, kw_only=True):
    """One judgment over all the rows that reached it, in their order."""

    judgment: Judgment
    ids: Sequence[str]
    # Each state hash as a number.
    hashes: NDArray[np.uint64]
    states: States
    # None when the spec has no `weights`.
    weights: Floats | None
    questions: Mapping[str, ScoredQuestion]
    extras: Mapping[Hashable, Coded]
    # Rows that an engine here or upstream was trained on: their gold says nothing about new rows.
    learnt: Bools
    # Labels that same-named questions elsewhere in the project offer, as a tree's other branches do.
    labels_elsewhere: Mapping[str, frozenset[str]]
    # Rows left out because an answer that they needed upstream was refused.
    blocked: int

    @property
    def size(self) -> int:
        return len(self.ids)

    def state_hash(self, row: int) -> str:
        return f"{self.hashes[row]:016x}"

    def having(self, state_hashes: Collection[str]) -> Bools:
        return _among(self.hashes, state_hashes)

    def identities(self, rows: Bools) -> Iterator[tuple[int, str, str]]:
        """(position, id, state hash), as `Reviews.match` takes them."""
        return ((row, self.ids[row], self.state_hash(row)) for row in np.flatnonzero(rows).tolist())


def score(
    job: Job,
    session: Session | None,
    names: Collection[str],
    *,
    extras: Mapping[str, Mapping[Hashable, Extra]] | None = None,
    wanted: Callable[[Judged], Iterable[Wanted]] = lambda judged: judged.wanted,
    seen_as: SeenAs = lambda batch: batch,
) -> dict[str, Scored]:
    """Score some judgments, after asking for what is `wanted`. Without a session, nothing is asked."""

    def attempt(backlog: Backlog | None) -> dict[str, Scorer]:
        judgments = (each for each in job.judgments if each.name in names)
        scorers = {each.name: Scorer(job, each, extras=(extras or {}).get(each.name)) for each in judgments}
        for batch in job.batches(session):
            if backlog is not None:
                backlog.add(each for judged in batch.values() for each in wanted(judged))
            for name, judged in () if backlog else seen_as(batch).items():
                if name in scorers:
                    scorers[name].add(judged)
        return scorers

    scorers = session.settle(attempt) if session else attempt(None)
    return {name: scorer.finish() for name, scorer in scorers.items()}


class Scorer:
    """Gathers one judgment's batches, for a caller that drives the scan itself."""

    def __init__(
        self,
        job: Job,
        judgment: Judgment,
        *,
        probabilities: bool = False,
        extras: Mapping[Hashable, Extra] | None = None,
    ) -> None:
        self.judgment = judgment
        self._job = job
        self._ids: list[str] = []
        self._hashes, self._weights = _Array(np.uint64), _Array(float)
        self._states = States()
        self._questions = [_QuestionScorer(question, probabilities) for question in judgment.questions]
        self._extras = {name: (extra, _Coder()) for name, extra in (extras or {}).items()}
        self._blocked = 0

    def add(self, judged: Judged) -> None:
        columns, size = judged.rows.columns, judged.rows.size
        self._ids += columns[self._job.keys[self.judgment.name]]
        self._hashes.add(np.frombuffer(b"".join(judged.digests), ">u8")[::2])
        # In a union, a branch from a source without weights has none.
        self._weights.add(np.nan_to_num(np.array(columns.get(WEIGHT) or np.ones(size), dtype=float), nan=1))
        self._states.add(judged.states)
        for each in self._questions:
            each.add(
                judged.questions[each.question.name], columns.get(each.question.gold or "") or [""] * size
            )
        for extra, coder in self._extras.values():
            coder.add(extra(judged))
        self._blocked += judged.undecided.size if judged.undecided else 0

    def finish(self) -> Scored:
        project, name, hashes = self._job.project, self.judgment.name, self._hashes.whole()
        return Scored(
            judgment=self.judgment,
            ids=self._ids,
            hashes=hashes,
            states=self._states,
            weights=self._weights.whole() if any(each.weights for each in project.lineage(name)) else None,
            questions={each.question.name: each.finish() for each in self._questions},
            extras={name: coder.whole() for name, (_, coder) in self._extras.items()},
            learnt=_among(hashes, self._job.pipeline.learnt_from(name)),
            labels_elsewhere={own.name: project.labels_of(own.name) for own in self.judgment.questions},
            blocked=self._blocked,
        )


class _QuestionScorer:
    def __init__(self, question: Question, probabilities: bool) -> None:
        self.question = question
        self._codes = {label: code for code, label in enumerate(question.labels)} | {"": REFUSED}
        kinds = {"label": np.int32, "first": np.int32, "p": float, "confidence": float, "margin": float}
        kinds |= dict.fromkeys(("acted", "unsure", "escalated"), bool)
        self._arrays = {name: _Array(kind) for name, kind in kinds.items()}
        self._key = _Coder()
        self._shares = _Array(np.float32, len(question.labels)) if probabilities else None

    def add(self, answered: Answered, key: Sequence[Any]) -> None:
        arrays, codes = self._arrays, self._codes
        answers = cast(list[Answer], answered.answers)
        if not all(answers):
            answers = [answer or _NO_ANSWER for answer in answered.answers]
        label = arrays["label"].add([codes[answer.label] for answer in answers])
        if answered.first is answered.answers:
            arrays["first"].add(label)
            arrays["escalated"].add(np.zeros(len(label)))
        else:
            arrays["first"].add([codes[answer.label] if answer else REFUSED for answer in answered.first])
            arrays["escalated"].add([a is not b for a, b in zip(answered.answers, answered.first)])
        arrays["p"].add([answer.p for answer in answers])
        arrays["margin"].add([answer.margin for answer in answers])
        arrays["confidence"].add([each or 0.0 for each in answered.confidence])
        routes = np.array(answered.routes, dtype=object)
        arrays["acted"].add(routes == ACT)
        arrays["unsure"].add(routes == REVIEW)
        self._key.add(key)
        if self._shares:
            self._shares.add(self._distributions(answers, answered))

    def _distributions(self, answers: list[Answer], answered: Answered) -> Floats:
        shares = np.zeros((len(answers), len(self.question.labels)))
        # A union's branches each have labels of their own.
        for origin in set(answered.origins):
            rows = [
                row for row, each in enumerate(answered.origins) if each is origin and answers[row].packed
            ]
            columns = [self._codes[label] for label in origin.question.labels]
            packed = np.frombuffer(b"".join([answers[row].packed for row in rows]), "<u4")
            shares[np.ix_(rows, columns)] = packed.reshape(len(rows), len(columns)) / SCALE
        return shares

    def finish(self) -> ScoredQuestion:
        return ScoredQuestion(
            question=self.question,
            key=self._key.whole(),
            probabilities=self._shares.whole() if self._shares else None,
            **{name: array.whole() for name, array in self._arrays.items()},
        )


class _Array:
    def __init__(self, kind: DTypeLike, *width: int) -> None:
        self._parts: list[NDArray[Any]] = [np.empty((0, *width), kind)]

    def add(self, values: Any) -> NDArray[Any]:
        self._parts.append(np.asarray(values, self._parts[0].dtype))
        return self._parts[-1]

    def whole(self) -> NDArray[Any]:
        if len(self._parts) > 1:
            self._parts = [np.concatenate(self._parts)]
        return self._parts[0]


class _Coder:
    def __init__(self) -> None:
        self._code_of: dict[Hashable, int] = {}
        self._codes = _Array(np.int32)

    def add(self, cells: Sequence[Hashable]) -> None:
        for cell in dict.fromkeys(cells):
            self._code_of.setdefault(cell, len(self._code_of))
        self._codes.add(list(map(self._code_of.__getitem__, cells)))

    def whole(self) -> Coded:
        return Coded(self._codes.whole(), list(self._code_of))


def _among(hashes: NDArray[np.uint64], state_hashes: Collection[str]) -> Bools:
    # A reviews file may hold a hash that an editor damaged.
    valid = [each for each in state_hashes if len(each) == 16 and not each.strip("0123456789abcdef")]
    return np.isin(hashes, np.array([int(each, 16) for each in valid], dtype=np.uint64))
