"""A root's source as batches for the pipeline: with checked keys, weights, and perhaps only a sample."""

import heapq
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Any

from hunch.errors import SourceError, did_you_mean
from hunch.rows.base import BATCH_ROWS, Source
from hunch.runner.batch import LINE, Batch, joined
from hunch.spec.columns import WEIGHT, key_column
from hunch.spec.model import DERIVED_KEY, Judgment, Weights


class Reader:
    """Reads a source as often as needed. What takes a pass of its own is worked out once."""

    def __init__(self, source: Source, root: Judgment, sample: int | None = None) -> None:
        self.source = source
        self.key = key_column(root, source.columns())
        self._weights = root.weights
        self._sample = sample
        self._weight_of: dict[str, float] | None = None
        self._sampled: Batch | None = None

    def batches(self) -> Iterator[Batch]:
        """A repeated key is raised after the last batch, so read them all before acting on any."""
        if self._sample is None:
            yield from self._all()
            return
        if self._sampled is None:
            self._sampled = _smallest_hashes(self._all(), self.key, self._sample)
        for start in range(0, self._sampled.size, BATCH_ROWS):
            yield self._sampled.take(range(start, min(start + BATCH_ROWS, self._sampled.size)))

    def _all(self) -> Iterator[Batch]:
        keys = UniqueKeys()
        copies: Counter[int] = Counter()
        for rows in self.source.batches():
            columns: dict[str, Sequence[Any]] = dict(rows.columns)
            if self.key not in columns:
                columns[DERIVED_KEY] = _content_keys(rows.columns.values(), copies)
            elif not all(map(str.strip, columns[self.key])):
                lines = [line for line, key in zip(rows.lines, columns[self.key]) if not key.strip()]
                raise SourceError(f"{self._at(lines)}: the key {self.key!r} is empty; every row needs one")
            else:
                keys.add(columns[self.key])
            if self._weights:
                columns[WEIGHT] = list(map(self._weigh(self._weights).__getitem__, columns[self._weights.by]))
            yield Batch(len(rows.lines), columns, {LINE: rows.lines})
        repeated = keys.repeated(
            lambda: (
                pair for rows in self.source.batches() for pair in zip(rows.columns[self.key], rows.lines)
            )
        )
        if repeated:
            value, lines = next(iter(repeated.items()))
            others = f" ({len(repeated) - 1} other values repeat too)" if len(repeated) > 1 else ""
            raise SourceError(
                f"{self._at(lines)}: the key {self.key!r} is {value[:80]!r} more than once{others}; "
                "set `key` to a column that differs in every row"
            )

    def _weigh(self, weights: Weights) -> dict[str, float]:
        """Each value's share of the population over its share of the whole source."""
        if self._weight_of is None:
            counts: Counter[str] = Counter()
            for rows in self.source.batches():
                cells = rows.columns[weights.by]
                counts.update(cells)
                if counts.keys() - weights.population.keys():
                    line, value = next(
                        pair for pair in zip(rows.lines, cells) if pair[1] not in weights.population
                    )
                    raise SourceError(
                        f"{self._at([line])}: {weights.by} is {value[:80]!r}, which has no share in "
                        f"weights.population{did_you_mean(value, weights.population)}"
                    )
            total = counts.total()
            self._weight_of = {value: weights.population[value] * total / n for value, n in counts.items()}
        return self._weight_of

    def _at(self, lines: Sequence[int]) -> str:
        if len(lines) == 1:
            return f"{self.source.name}, line {lines[0]}"
        return f"{self.source.name}, lines {', '.join(map(str, lines[:8]))}{', …' if lines[8:] else ''}"


class UniqueKeys:
    """Finds repeated keys while keeping eight bytes a row."""

    _BUCKETS = 64

    def __init__(self) -> None:
        self._hashes = [array("q") for _ in range(self._BUCKETS)]

    def add(self, keys: Iterable[str]) -> None:
        buckets, count = self._hashes, self._BUCKETS
        for hashed in map(hash, keys):
            buckets[hashed % count].append(hashed)

    def repeated(self, reread: Callable[[], Iterable[tuple[str, int]]]) -> dict[str, list[int]]:
        """Where each repeated key stands. `reread` is called only when two hashes are equal."""
        suspects = {
            hashed
            for bucket in self._hashes
            if len(set(bucket)) < len(bucket)
            for hashed, count in Counter(bucket).items()
            if count > 1
        }
        places: dict[str, list[int]] = {}
        for key, place in reread() if suspects else ():
            if hash(key) in suspects:
                places.setdefault(key, []).append(place)
        return {key: found for key, found in places.items() if len(found) > 1}


def _content_keys(columns: Iterable[Sequence[str]], copies: Counter[int]) -> list[str]:
    """Ids that survive sorting and filtering the file. Identical rows are numbered."""
    keys = []
    for cells in zip(*columns):
        key = sha256("\x1f".join(cells).encode(errors="replace")).hexdigest()[:12]
        number = int(key, 16)
        copy = copies[number] = copies.get(number, 0) + 1
        keys.append(key if copy == 1 else f"{key}-{copy}")
    return keys


def sample_rank(key: str) -> bytes:
    """Every sample takes its rows in this order, so that the answers to one serve the others."""
    return sha256(key.encode(errors="replace")).digest()[:8]


def _smallest_hashes(batches: Iterable[Batch], key: str, size: int) -> Batch:
    """The rows whose keys hash lowest, in that order: the same sample every time, and a part of any larger."""
    order = ("sample", "order")
    kept: list[Batch] = []

    def lowest(rows: Batch) -> Batch:
        hashes = rows.carried.get(order, ())
        return rows.take(heapq.nsmallest(size, range(rows.size), key=hashes.__getitem__))

    for batch in batches:
        batch.carried[order] = list(map(sample_rank, batch.columns[key]))
        kept.append(lowest(batch))
        if sum(each.size for each in kept) > 2 * size:
            kept = [lowest(joined(kept))]
    return lowest(joined(kept))
