"""Judging many rows that are already in Python: a list, a stream or a data frame."""

import sys
from collections.abc import AsyncIterable, AsyncIterator, Coroutine, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, overload

from hunch import settings
from hunch.api.exits import exiting
from hunch.api.judge import live_for
from hunch.api.projects import Specs
from hunch.errors import UsageError, did_you_mean
from hunch.runner.budget import Budget
from hunch.runner.given import Row
from hunch.runner.many import Many
from hunch.runner.session import Progress

# A stream is read this far ahead of the answers.
STREAM_ROWS = 1_000

Frame = TypeVar("Frame")
Judged = dict[str, Any]


class ManyOptions(TypedDict, total=False):
    node: str | None
    target: str | None
    max_cost: float | None
    # By default, only in a notebook.
    progress: bool | None


@overload
def judge_many(path: Specs, rows: Sequence[Row], /, **options: Unpack[ManyOptions]) -> list[Judged]: ...
@overload
def judge_many(path: Specs, rows: Iterator[Row], /, **options: Unpack[ManyOptions]) -> Iterator[Judged]: ...
@overload
def judge_many(path: Specs, rows: Frame, /, **options: Unpack[ManyOptions]) -> Frame: ...
@exiting
def judge_many(path: Specs, rows: Any, /, **options: Unpack[ManyOptions]) -> Any:
    """The rows with their answer columns added, in order, under one cost cap.

    A list of dicts gives a list, a pandas, Polars or Arrow frame gives the same kind of frame, and any other
    iterable of dicts gives an iterator that judges as it is read.
    """
    many = _many(path, rows, options)
    if _is_whole(rows):
        return _whole(many, rows)
    return (row for part in _parts(rows) for row in exiting(many.rows)(part))


@overload
def ajudge_many(
    path: Specs, rows: Sequence[Row], /, **options: Unpack[ManyOptions]
) -> Coroutine[Any, Any, list[Judged]]: ...
@overload
def ajudge_many(  # type: ignore[overload-overlap]
    path: Specs, rows: Iterator[Row] | AsyncIterable[Row], /, **options: Unpack[ManyOptions]
) -> AsyncIterator[Judged]: ...
@overload
def ajudge_many(
    path: Specs, rows: Frame, /, **options: Unpack[ManyOptions]
) -> Coroutine[Any, Any, Frame]: ...
def ajudge_many(path: Specs, rows: Any, /, **options: Unpack[ManyOptions]) -> Any:
    """`judge_many` for async code: `await` it for a list or a frame, and use `async for` on a stream."""
    many = _many(path, rows, options)
    if _is_whole(rows):
        return many.session.in_thread(partial(_whole, many, rows))
    return _streamed(many, rows)


def _many(path: Specs, rows: Any, options: ManyOptions) -> Many:
    for name in options.keys() - ManyOptions.__annotations__:
        raise UsageError(f"there is no option {name!r}{did_you_mean(name, ManyOptions.__annotations__)}")
    if isinstance(rows, str | bytes | Path | Mapping) or not (
        _is_whole(rows) or isinstance(rows, Iterable | AsyncIterable)
    ):
        raise UsageError(
            f"rows must be dicts in a list or an iterable, or a frame, not a {type(rows).__name__}"
        )
    live = live_for(path, options.get("target"))
    given = options.get("max_cost")
    cap = live.setup.cap if given is None else settings.checked_cap(given, "max_cost")
    return Many(live.view(options.get("node")), live.session(Budget(cap), _progress(options.get("progress"))))


def _progress(wanted: bool | None) -> Progress | None:
    if not ("ipykernel" in sys.modules if wanted is None else wanted):
        return None
    from hunch.report.progress import watching

    return watching()


def _is_whole(rows: Any) -> bool:
    # Asking the type, because a lazy frame works out its columns when they are read.
    return isinstance(rows, Sequence) or hasattr(type(rows), "columns")


def _whole(many: Many, rows: Any) -> Any:
    return many.rows(list(rows)) if isinstance(rows, Sequence) else _frame(many, rows)


def _frame(many: Many, native: Any) -> Any:
    import narwhals as nw

    try:
        frame = nw.from_native(native, eager_only=True)
    except (TypeError, ValueError) as error:
        cause = "call its collect() first" if hasattr(native, "collect") else error
        raise UsageError(f"this {type(native).__name__} cannot be judged: {cause}") from None
    many.refuse_taken(frame.columns)
    read = {name: frame.get_column(name) for name in many.view.inputs.among(frame.columns)}

    def part(start: int, stop: int) -> list[Row]:
        columns = (each[start:stop] for each in read.values())
        values = (each.to_numpy() if each.dtype == nw.Float32 else each.to_list() for each in columns)
        cells = zip(range(start, min(stop, len(frame))), *values)
        return [dict(zip(read, row)) for _, *row in cells]

    added = [
        nw.new_series(name, cells, _dtype(frame, many.added[name]), backend=frame.implementation)
        for name, cells in many.columns(len(frame), part).items()
    ]
    return frame.with_columns(added).to_native()


def _dtype(frame: Any, numbers: bool) -> Any:
    import narwhals as nw

    # Before version 3, pandas casts None to the text "None", so it is left to infer its own type.
    return nw.Float64 if numbers else None if frame.implementation.is_pandas_like() else nw.String


def _parts(rows: Iterable[Row]) -> Iterator[list[Row]]:
    # Copied as they come: a source may reuse one dict for every row.
    copies = map(_copied, rows)
    while part := list(islice(copies, STREAM_ROWS)):
        yield part


async def _aparts(rows: Iterable[Row] | AsyncIterable[Row]) -> AsyncIterator[list[Row]]:
    if not isinstance(rows, AsyncIterable):
        for ready in _parts(rows):
            yield ready
        return
    part: list[Row] = []
    async for row in rows:
        part.append(_copied(row))
        if len(part) == STREAM_ROWS:
            yield part
            part = []
    if part:
        yield part


def _copied(row: Row) -> Row:
    return dict(row) if isinstance(row, Mapping) else row


async def _streamed(many: Many, rows: Iterable[Row] | AsyncIterable[Row]) -> AsyncIterator[Judged]:
    async for part in _aparts(rows):
        for row in await many.session.in_thread(partial(many.rows, part)):
            yield row
