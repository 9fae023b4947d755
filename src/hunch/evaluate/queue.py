"""The review queue, with no screen of its own: the terminal, the web page and spreadsheets all use it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hunch.errors import UsageError
from hunch.evaluate.cards import Card, Decision, Item, now
from hunch.evaluate.queue_order import Positions
from hunch.evaluate.review_rows import ReviewRows
from hunch.labels.reviews import AUDIT, UNDO, Matched, Reviews, Verdict
from hunch.labels.reviews_file import Stamp, append_verdicts, locked, read_reviews, stamp
from hunch.stats.spot_checks import Corrected

# Items are made this many at a time, so that a long queue can be printed without being held.
_BLOCK = 1_000


class NotOfferedError(UsageError):
    """A verdict or an undo is for something that the queue does not offer, or offers no longer."""


class Listing(Struct, frozen=True):
    judgment: str
    # Of the whole queue, by kind.
    counts: Mapping[str, int]
    # Verdicts in the file that apply to none of these rows.
    unapplied: int
    items: Sequence[Item]


class _Snapshot(Struct, frozen=True):
    """All that follows from one version of the reviews file."""

    stamp: Stamp
    reviews: Reviews
    matched: Mapping[str, Matched]
    # By kind and question, in the order to show them.
    waiting: Mapping[tuple[str, str], Positions]


class ReviewQueue:
    """Follows the reviews file, whoever writes to it. Threads may share one, and queues may share `rows`."""

    def __init__(self, rows: ReviewRows, *, audit: int = 30, stratified: bool = False) -> None:
        self.rows = rows
        self.path = rows.judgment.reviews
        self._audit, self._stratified = audit, stratified
        self._latest: _Snapshot | None = None

    def reviews(self) -> Reviews:
        return self._snapshot().reviews

    def listing(self, limit: int | None = None, without: Collection[Item] = ()) -> Listing:
        """The first `limit` items, leaving out those that a reviewer has skipped."""
        return replace(self.summary(without), items=list(self.items(limit, without)))

    def summary(self, without: Collection[Item] = ()) -> Listing:
        """A listing with no items."""
        snapshot = self._snapshot()
        counts = dict.fromkeys((kind for kind, _ in snapshot.waiting), 0)
        for (kind, _), rows in self._waiting(without).items():
            counts[kind] += len(rows)
        lost = sum(len(each.unusable) for each in snapshot.matched.values())
        lost += sum(len(each.detached) for each in snapshot.matched.values() if self.rows.reads_own_rows)
        lost += sum(verdict.question not in snapshot.matched for verdict in snapshot.reviews.standing)
        return Listing(self.rows.judgment.name, counts, lost, [])

    def items(self, limit: int | None = None, without: Collection[Item] = ()) -> Iterator[Item]:
        for (kind, question), rows in self._waiting(without).items():
            rows = rows[:limit]
            limit = None if limit is None else limit - len(rows)
            for start in range(0, len(rows), _BLOCK):
                yield from self._items(kind, question, rows[start : start + _BLOCK])

    def find(self, question: str, row_id: str, state_hash: str, kind: str) -> Item:
        """The item that a form or a message refers to, if the queue offers it just so."""
        row = self.rows.position(row_id, state_hash)
        if row is None:
            raise NotOfferedError(f"row {row_id} is gone, or its text has changed since it was shown")
        snapshot = self._snapshot()
        if question in snapshot.matched and row in snapshot.matched[question].by_row:
            raise NotOfferedError(f"row {row_id} already has a verdict on {question}")
        if row not in snapshot.waiting.get((kind, question), ()):
            raise NotOfferedError(f"the queue does not offer row {row_id} for {question} as {kind}")
        return self._items(kind, question, np.array([row]))[0]

    def card(self, item: Item) -> Card:
        return self.rows.card(item)

    def labels(self, question: str, typed: str) -> tuple[str, ...]:
        """The options that a reviewer's text plainly names, in any spelling; empty if it does not."""
        key = self.rows.keys[question]
        named = key.spellings.verdict(
            Verdict(question=question, row_id="", state_hash="", verdict="", labels=(typed,)), key.not_offered
        )
        return tuple(sorted(named or ()))

    def record(self, item: Item, decision: Decision, reviewer: str) -> Verdict:
        """`decision` is one of `item.decisions`, or comes from `item.pick`."""
        if self.rows.keys[item.question].match(Reviews([item.verdict(decision, reviewer)])).unusable:
            raise NotOfferedError(f"{' or '.join(decision.labels)} is not an option of {item.question}")
        with locked(self.path):
            verdict = self.find(item.question, item.row_id, item.state_hash, item.kind).verdict(
                decision, reviewer
            )
            history = self.reviews().history
            append_verdicts(self.path, [verdict])
            # Nobody else can have written meanwhile, so the file need not be read again.
            self._take_snapshot(stamp(self.path), Reviews([*history, verdict]))
        return verdict

    def undo(self, verdict: Verdict) -> None:
        take_back(self.path, verdict)

    def estimate(self, question: str) -> Corrected | None:
        """The accuracy that `test` would report now. None until every stratum has a spot check."""
        return self.rows.keys[question].gold(self._snapshot().matched[question]).estimate()

    def _items(self, kind: str, question: str, rows: Positions) -> list[Item]:
        return self.rows.items(kind, question, rows, with_chances=kind == AUDIT and self._stratified)

    def _waiting(self, without: Collection[Item]) -> dict[tuple[str, str], Positions]:
        waiting = dict(self._snapshot().waiting)
        for kind, question in {(item.kind, item.question) for item in without}:
            skipped = [self.rows.position(i.row_id, i.state_hash) for i in without if i.question == question]
            rows = waiting[kind, question]
            waiting[kind, question] = rows[~np.isin(rows, np.array(skipped))]
        return waiting

    def _snapshot(self) -> _Snapshot:
        latest, current = self._latest, stamp(self.path)
        if latest and latest.stamp == current:
            return latest
        return self._take_snapshot(current, read_reviews(self.path))

    def _take_snapshot(self, current: Stamp, reviews: Reviews) -> _Snapshot:
        matched = {name: key.match(reviews) for name, key in self.rows.keys.items()}
        orders = {
            name: order.waiting(matched[name].by_row, self._audit, self._stratified)
            for name, order in self.rows.orders.items()
        }
        kinds = next(iter(orders.values()))
        waiting = {(kind, name): order[kind] for kind in kinds for name, order in orders.items()}
        self._latest = latest = _Snapshot(current, reviews, matched, waiting)
        return latest


def take_back(path: Path, verdict: Verdict) -> None:
    """Add an undo to the file, provided that this is still its reviewer's last word on that row."""
    with locked(path):
        own = Reviews(line for line in read_reviews(path).history if line.reviewer == verdict.reviewer)
        if (verdict.subject, verdict.at) not in [(each.subject, each.at) for each in own.standing]:
            raise NotOfferedError(f"the verdict on row {verdict.row_id} was already undone or replaced")
        append_verdicts(path, [replace(verdict, verdict=UNDO, labels=(), at=now(), kind=UNDO, chance=None)])
