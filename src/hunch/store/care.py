"""Looking after a store: what it holds, and deleting what is old or must be forgotten."""

import time
from collections.abc import Collection, Sequence

from msgspec import Struct

from hunch.spec.state import state_hash
from hunch.store import Store
from hunch.store.answers import Spend, key_prefix, total_spend
from hunch.store.database import chunks, marks
from hunch.store.schema import VERSION
from hunch.store.vectors import Vectors

_DAY_SECONDS = 86_400


class TableStatus(Struct, frozen=True):
    name: str
    rows: int
    written_at: str


class Status(Struct, frozen=True, kw_only=True):
    store: str
    format: int
    bytes: int
    # By engine.
    answers: dict[str, int]
    tables: list[TableStatus]
    # Rows, by judgment.
    traffic: dict[str, int]
    # The first UTC day that the spend covers; None for all.
    since: str | None
    spend: Spend
    spend_by_day: dict[str, Spend]
    spend_by_judgment: dict[str, Spend]
    spend_by_engine: dict[str, Spend]


class UnusedQuestion(Struct, frozen=True):
    # How the keys of its answers start.
    id: str
    engine: str
    answers: int
    last_asked: str


class Pruning(Struct, kw_only=True):
    store: str
    # UTC. Nothing newer goes.
    before: str
    traffic: dict[str, int]
    questions: list[UnusedQuestion]
    deleted: bool = False

    @property
    def has_any(self) -> bool:
        return bool(self.traffic or self.questions)


def status(store: Store, days: int | None = None) -> Status:
    since = _utc(time.time() - (days - 1) * _DAY_SECONDS)[:10] if days else None
    lines = [line for line in store.answers.spend() if line[0] >= (since or "")]
    by_day = _summed([(day, spend) for day, _, _, spend in lines])
    answers: dict[str, int] = {}
    for _, engine, count, _ in _questions(store):
        answers[engine] = answers.get(engine, 0) + count
    return Status(
        store=store.name,
        format=VERSION,
        bytes=store.database.size(),
        answers=answers,
        tables=[TableStatus(t.name, store.tables.count(t), t.run.finished_at) for t in store.tables.all()],
        traffic=store.traffic.counts(),
        since=since,
        spend=total_spend(by_day.values()),
        spend_by_day=by_day,
        spend_by_judgment=_summed([(judgment, spend) for _, judgment, _, spend in lines]),
        spend_by_engine=_summed([(engine, spend) for _, _, engine, spend in lines]),
    )


def _summed(lines: Sequence[tuple[str, Spend]]) -> dict[str, Spend]:
    sums: dict[str, Spend] = {}
    for name, spend in lines:
        sums.setdefault(name, Spend()).add(spend)
    return dict(sorted(sums.items()))


def _questions(store: Store) -> list[tuple[int, str, int, int]]:
    """(id, engine, answers, the time of the latest) for each question that has answers."""
    return store.database.query(
        """SELECT question, engine, answers, latest FROM _hunch_questions JOIN (
            SELECT question, count(*) AS answers, max(created_at) AS latest FROM _hunch_answers GROUP BY 1
        ) AS answered ON id = question ORDER BY engine, question"""
    )


def plan_pruning(store: Store, days: float, *, traffic: bool, asked: Collection[int] | None) -> Pruning:
    """What is older than some days. `asked` holds the questions that specs ask; with None, no answer goes.

    Reading an answer leaves no mark, so age alone says nothing: a question is unused only if, besides,
    no spec asks it and no table holds one of its answers.
    """
    limit = time.time() - days * _DAY_SECONDS
    unused = []
    if asked is not None:
        used = {*map(key_prefix, asked)}.union(*map(store.tables.key_prefixes, store.tables.all()))
        unused = [
            UnusedQuestion(key_prefix(question), engine, answers, _utc(latest))
            for question, engine, answers, latest in _questions(store)
            if latest < limit and key_prefix(question) not in used
        ]
    before = _utc(limit, fraction=True)
    old_traffic = store.traffic.counts(before) if traffic else {}
    return Pruning(store=store.name, before=before, traffic=old_traffic, questions=unused)


def prune(store: Store, plan: Pruning) -> None:
    if plan.traffic:
        store.traffic.delete_before(plan.before)
    # The questions themselves stay: a process that is running takes those that it has recorded for granted.
    store.database.delete("_hunch_answers", "question", [int(each.id, 16) for each in plan.questions])
    # They cost only time, and may come from the rows that have just gone.
    Vectors(store.folder).forget()
    store.database.compact()


def count_answers(store: Store, digests: Collection[bytes], hunch_ai_keys: Collection[str]) -> int:
    sql = "SELECT count(*) FROM _hunch_answers WHERE state IN (%s)"
    found = (store.database.query(sql % marks(len(chunk)), chunk) for chunk in chunks(list(digests)))
    ours: int = sum(count for rows in found for (count,) in rows)
    return ours + len(store.answers.hunch_ai_answers(list(hunch_ai_keys)))


def forget_answers(store: Store, digests: Collection[bytes], hunch_ai_keys: Collection[str]) -> None:
    """With everything that is filed under the same states."""
    database = store.database
    Vectors(store.folder).forget(list(digests))
    database.delete("_hunch_answers", "state", digests)
    database.delete("_hunch_reported", "state_hash", map(state_hash, digests))
    if store.answers.holds_hunch_ai_answers:
        database.delete("answers", "key", hunch_ai_keys)
    if database.has_table("_hunch_row_answers"):
        database.delete("_hunch_row_answers", "key", hunch_ai_keys)


def _utc(seconds: float, fraction: bool = False) -> str:
    whole = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(max(seconds, 0)))
    return f"{whole}.{int(seconds % 1 * 1e6):06}" if fraction else whole
