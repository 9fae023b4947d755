"""Stored answers, addressed by the digest of a state and the id of a question."""

import json
import time
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder, encode

from hunch.answers import Answer
from hunch.spec.model import QuestionType
from hunch.spec.state import DIGEST_BYTES
from hunch.store.database import Connection, Database, chunks, marks

# (question id, state digest)
Address = tuple[int, bytes]
# By question id: the answer for each state that was looked up, or None.
Found = dict[int, list[Answer | None]]

_decode = Decoder(Answer).decode
_decode_all = Decoder(list[Answer]).decode
_decode_numbers = Decoder(list[int]).decode


class StoredQuestion(Struct, frozen=True):
    id: int
    engine: str
    type: QuestionType
    sent: Any
    labels: tuple[str, ...]


class StoredAnswer(Struct, frozen=True, gc=False):
    question: int
    state: bytes
    answer: Answer
    # The model that answered, as its service named it.
    model: str
    # This answer's even share of its request. A cost of None is unknown.
    tokens: float
    cost: float | None
    truncated: bool = False
    created_at: int = 0


class Spend(Struct):
    answers: int = 0
    requests: int = 0
    tokens: float = 0
    # USD; None once any part of it is unknown.
    cost: float | None = 0.0

    def add(self, other: "Spend") -> None:
        self.answers += other.answers
        self.requests += other.requests
        self.tokens += other.tokens
        self.cost = None if self.cost is None or other.cost is None else self.cost + other.cost


def total_spend(parts: Iterable[Spend]) -> Spend:
    total = Spend()
    for part in parts:
        total.add(part)
    return total


def key_prefix(question: int) -> str:
    """An answer's key is this, then its state's digest in hex."""
    return f"{question:016x}"


def address_of(key: str) -> Address | None:
    """None when the text is not one of our keys."""
    if len(key) != 48 or key.strip("0123456789abcdef") or key[0] > "7":
        return None
    return int(key[:16], 16), bytes.fromhex(key[16:])


class Lookup:
    """The query for one set of questions, built once and run for batch after batch."""

    def __init__(self, database: Database, questions: Sequence[int]) -> None:
        self._database = database
        self._questions = ids = sorted(set(questions))
        # The plus sign keeps SQLite to one seek for each state, rather than one for each answer.
        among = f"{'+' if ids[1:] else ''}question IN ({','.join(map(str, ids)) or 'NULL'})"
        self._one = f"SELECT question, answer FROM _hunch_answers WHERE state = ? AND {among}"
        # The digests go in as one value and the answers come out as one, each with its place in a grid of
        # states by questions. Thousands of values would take several times as long to cross.
        joined = database.dialect["joined"]
        column = " ".join(f"WHEN {question} THEN {at}" for at, question in enumerate(ids))
        wanted = f"_hunch_answers WHERE state = substr(?, n * {DIGEST_BYTES} + 1, {DIGEST_BYTES}) AND {among}"
        self._many = f"""WITH RECURSIVE asked (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM asked WHERE n < ?)
            SELECT {joined}((n * {len(ids)} + CASE question {column} END) || '', ','), {joined}(answer, ',')
            FROM asked CROSS JOIN {database.dialect["one_by_one"].format(wanted)}"""

    def __call__(self, digests: Sequence[bytes]) -> Found:
        found: Found = {}
        if len(digests) == 1:
            for question in self._questions:
                found[question] = [None]
            for question, answer in self._database.query(self._one, digests):
                found[question][0] = _decode(answer)
            return found
        distinct = list(dict.fromkeys(digests))
        width = len(self._questions)
        grid: list[Answer | None] = []
        for chunk in chunks(distinct) if width else ():
            grid += self._grid(chunk, len(chunk) * width)
        for at, question in enumerate(self._questions):
            found[question] = answers = grid[at::width]
            if len(distinct) < len(digests):
                found[question] = list(map(dict(zip(distinct, answers)).__getitem__, digests))
        return found

    def _grid(self, digests: Sequence[bytes], size: int) -> Iterable[Answer | None]:
        [(places, texts)] = self._database.query(self._many, (len(digests) - 1, b"".join(digests))) or [
            ("", "")
        ]
        filled, answers = _decode_numbers(f"[{places or ''}]"), _decode_all(f"[{texts or ''}]")
        return answers if filled == list(range(size)) else map(dict(zip(filled, answers)).get, range(size))


class Answers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._described: set[int] = set()

    def lookup(self, questions: Sequence[int]) -> Lookup:
        return Lookup(self._database, questions)

    def describe(self, questions: Collection[StoredQuestion]) -> None:
        """Record what question ids stand for. Call it before saving their answers."""
        new = [question for question in questions if question.id not in self._described]
        if not new:
            return
        self._database.change(
            "INSERT INTO _hunch_questions VALUES (?,?,?,?,?) ON CONFLICT DO NOTHING",
            [(q.id, q.engine, q.type, json.dumps(q.sent, default=str), json.dumps(q.labels)) for q in new],
        )
        self._described.update(question.id for question in new)

    def save(
        self, answers: Sequence[StoredAnswer], spend: Iterable[tuple[tuple[str, str], Spend]] = ()
    ) -> None:
        """Keep answers, end the claims on them and log their spend by (judgment, engine), all or nothing."""
        now = int(time.time())
        day = time.strftime("%Y-%m-%d", time.gmtime(now))
        # In one order for all, so that two hosts never each hold a line that the other waits for.
        spent = sorted(spend, key=lambda each: each[0])

        def keep(connection: Connection) -> None:
            # The first answer stays: results that were reported on it must not move.
            connection.executemany(
                "INSERT INTO _hunch_answers VALUES (?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING",
                [_answer_row(each, now) for each in answers],
            )
            connection.executemany(
                "DELETE FROM _hunch_claims WHERE state = ? AND question = ?",
                [(each.state, each.question) for each in answers],
            )
            connection.executemany(
                """INSERT INTO _hunch_spend AS spent VALUES (?,?,?,?,?,?,?)
                ON CONFLICT (day, judgment, engine) DO UPDATE SET
                answers = spent.answers + excluded.answers, requests = spent.requests + excluded.requests,
                tokens = spent.tokens + excluded.tokens, cost = spent.cost + excluded.cost""",
                [(day, *where, s.answers, s.requests, s.tokens, s.cost) for where, s in spent],
            )

        self._database.write(keep)

    def spend(self) -> list[tuple[str, str, str, Spend]]:
        """(UTC day, judgment, engine, what was spent), oldest first."""
        sql = (
            "SELECT day, judgment, engine, answers, requests, tokens, cost FROM _hunch_spend ORDER BY 1, 2, 3"
        )
        return [(*row[:3], Spend(*row[3:])) for row in self._database.query(sql)]

    def question(self, question: int) -> StoredQuestion | None:
        sql = "SELECT engine, type, sent, labels FROM _hunch_questions WHERE id = ?"
        for engine, kind, sent, labels in self._database.query(sql, (question,)):
            return StoredQuestion(question, engine, kind, json.loads(sent), tuple(json.loads(labels)))
        return None

    def get(self, address: Address) -> StoredAnswer | None:
        sql = """SELECT answer, model, tokens, cost, truncated, created_at
            FROM _hunch_answers WHERE question = ? AND state = ?"""
        for answer, model, tokens, cost, truncated, created_at in self._database.query(sql, address):
            return StoredAnswer(*address, _decode(answer), model, tokens, cost, bool(truncated), created_at)
        return None

    @cached_property
    def holds_hunch_ai_answers(self) -> bool:
        return self._database.layout("answers").keys() >= {"key", "answer", "model", "input_tokens"}

    def hunch_ai_answers(self, keys: Sequence[str]) -> dict[str, tuple[str, str, float]]:
        """What hunch-ai stored under these keys: the answer as JSON, the model and the tokens."""
        found = {}
        for chunk in chunks(keys) if self.holds_hunch_ai_answers else ():
            sql = f"SELECT key, answer, model, input_tokens FROM answers WHERE key IN ({marks(len(chunk))})"
            for key, answer, model, tokens in self._database.query(sql, chunk):
                found[key] = (answer, model or "", tokens or 0.0)
        return found


def _answer_row(stored: StoredAnswer, now: int) -> tuple[Any, ...]:
    return (
        stored.state,
        stored.question,
        encode(stored.answer).decode(),
        stored.model,
        stored.tokens,
        stored.cost,
        int(stored.truncated),
        stored.created_at or now,
    )
