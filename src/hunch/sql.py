"""Judgments as DuckDB functions."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

from hunch import settings
from hunch.api.exits import exiting
from hunch.api.judge import live_for
from hunch.api.projects import Specs
from hunch.errors import needing
from hunch.runner.batch import LINE, Batch
from hunch.runner.budget import Budget
from hunch.runner.judged import Judged
from hunch.runner.live import Live
from hunch.spec.model import Judgment

with needing("sql"):
    import duckdb
    import pyarrow as pa

__all__ = ["Budget", "register"]

_ANSWER = pa.struct([("label", pa.string()), ("p", pa.float64()), ("route", pa.string())])


@exiting
def register(
    con: duckdb.DuckDBPyConnection,
    path: Specs,
    *,
    name: str | None = None,
    max_cost: float | Budget | None = None,
) -> str:
    """Add a function that judges rows, and return its name: the judgment's, or the folder's for several.

    It takes text: for each judgment, the columns of its `where` and then those of its state. It gives a struct
    of questions, each {label, p, route}; for several judgments, a struct of those. `max_cost` is a total over
    all queries, and a Budget shares one between functions.
    """
    function = _Function(live_for(path), budget_of(max_cost))
    name = name or function.name
    arguments = [duckdb.sqltypes.VARCHAR] * len(function.columns)
    returns = con.from_arrow(pa.table({"answers": pa.array([], function.type)})).types[0]

    def judge(*columns: Any) -> Any:
        return function(columns)

    # DuckDB counts a function's parameters.
    parameters = [Parameter(f"column_{n}", Parameter.POSITIONAL_ONLY) for n in range(len(arguments))]
    judge.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    con.create_function(name, judge, arguments, returns, type="arrow", null_handling="special")  # type: ignore[call-overload]
    return name


def budget_of(max_cost: float | Budget | None) -> Budget:
    if isinstance(max_cost, Budget):
        return max_cost
    return Budget(settings.max_cost() if max_cost is None else settings.checked_cap(max_cost, "max_cost"))


class _Function:
    def __init__(self, live: Live, budget: Budget) -> None:
        self._live, self._budget, self._view = live, budget, live.view()
        self._judgments = {each.name: each for each in self._view.pipeline.judgments}
        self.columns = self._view.inputs.in_order_read
        only = self._view.only
        self.name = only or live.project.folder.name
        each_type = {name: _type_of(each) for name, each in self._judgments.items()}
        self.type = each_type[only] if only else pa.struct(each_type)

    def __call__(self, arguments: Sequence[Any]) -> Any:
        size, columns = len(arguments[0]), [each.to_pylist() for each in arguments]
        rows = Batch(size, dict(zip(self.columns, columns)), {LINE: range(size)})
        if any(each.null_count for each in arguments):
            rows = rows.take(
                [row for row, cells in enumerate(zip(*columns)) if cells.count(None) < len(cells)]
            )
            rows.columns = {name: [cell or "" for cell in cells] for name, cells in rows.columns.items()}
        judged = self._view.settled(rows, self._live.session(self._budget))
        if self._view.only:
            return _answers(judged[self._view.only], size)
        given = set(rows.carried[LINE])
        absent = pa.array([row not in given for row in range(size)], pa.bool_())
        return pa.StructArray.from_arrays(
            [_answers(judged[name], size) for name in self._judgments], list(self._judgments), mask=absent
        )


def _type_of(judgment: Judgment) -> Any:
    return pa.struct([(question.name, _ANSWER) for question in judgment.questions])


def _answers(judged: Judged, size: int) -> Any:
    """One struct for each of the rows given, NULL for those that did not reach the judgment."""
    questions = []
    for answered in judged.questions.values():
        cells = (answered.labels(), answered.confidence, answered.routes)
        arrays = [pa.array(each, field.type) for each, field in zip(cells, _ANSWER)]
        questions.append(pa.StructArray.from_arrays(arrays, fields=list(_ANSWER)))
    reached = pa.StructArray.from_arrays(questions, list(judged.questions))
    lines = judged.rows.carried[LINE]
    if isinstance(lines, range):
        return reached
    place: Mapping[int, int] = {line: at for at, line in enumerate(lines)}
    return reached.take(pa.array(map(place.get, range(size)), pa.int64()))
