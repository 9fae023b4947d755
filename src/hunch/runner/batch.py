"""Rows on their way through the graph, as columns."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from math import ceil
from typing import Any

from msgspec import Struct, field

# Keys of `Batch.carried`.
LINE = "line"
# For `compile`: a row that is here only because a `where` above it cannot be decided yet.
PRESUMED = "presumed"
# The `where` clauses that a chain of judgments put on the row.
CONDITIONS = "conditions"


class Batch(Struct):
    size: int
    # Input cells as written, and upstream answer columns, where None is an answer that is not known.
    columns: dict[str, Sequence[Any]]
    # Values that travel with each row but are no column of it.
    carried: dict[Hashable, Sequence[Any]] = field(default_factory=dict)

    def take(self, positions: Sequence[int]) -> "Batch":
        return Batch(
            len(positions),
            {name: taken(cells, positions) for name, cells in self.columns.items()},
            {name: taken(cells, positions) for name, cells in self.carried.items()},
        )

    def split(self, most: int) -> Iterator["Batch"]:
        """In equal parts of at most so many rows."""
        size = ceil(self.size / ceil(self.size / most)) if self.size > most else most
        for start in range(0, self.size, size):
            yield Batch(
                min(size, self.size - start),
                {name: cells[start : start + size] for name, cells in self.columns.items()},
                {name: cells[start : start + size] for name, cells in self.carried.items()},
            )


def taken(cells: Sequence[Any], positions: Iterable[int]) -> list[Any]:
    return list(map(cells.__getitem__, positions))


def joined(batches: Sequence[Batch]) -> Batch:
    """One batch after another. What only some of them have is None in the others' rows."""

    def join(parts: list[dict[Any, Sequence[Any]]]) -> dict[Any, Sequence[Any]]:
        return {
            name: [
                cell for part, batch in zip(parts, batches) for cell in part.get(name, [None] * batch.size)
            ]
            for name in dict.fromkeys(name for part in parts for name in part)
        }

    return Batch(
        sum(batch.size for batch in batches),
        join([batch.columns for batch in batches]),
        join([batch.carried for batch in batches]),
    )
