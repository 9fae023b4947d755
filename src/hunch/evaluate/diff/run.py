"""Carrying out a diff: ask what either version lacks, count, and apply the gates."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hunch.errors import UsageError, did_you_mean
from hunch.evaluate.against import Comparison
from hunch.evaluate.diff.gates import GATES, gate_failures
from hunch.evaluate.diff.judgments import removed_judgment
from hunch.evaluate.diff.results import DiffReport
from hunch.evaluate.diff.tally import CHANGE_NUMBERS, ChangeRow, Tally
from hunch.evaluate.diff.until_sure import rounds
from hunch.rows.export import write_rows
from hunch.runner.backlog import Backlog
from hunch.runner.inputs import refuse_input
from hunch.runner.session import Session


class _UnansweredError(Exception):
    """A pass found answers missing, so what it listed is not the whole."""


class FirstChanges:
    def __init__(self, most: int) -> None:
        self._most = most
        self.rows: list[ChangeRow] = []
        self.total = 0

    def watch(self, batches: Iterable[list[ChangeRow]]) -> Iterator[list[ChangeRow]]:
        self.rows, self.total = [], 0
        for batch in batches:
            self.rows += batch[: self._most - len(self.rows)]
            self.total += len(batch)
            yield batch


def run_diff(
    comparison: Comparison,
    session: Session,
    *,
    until_sure: bool = False,
    fail_on: Sequence[str] = (),
    flips: Path | None = None,
    kept: FirstChanges | None = None,
) -> DiffReport:
    """`flips` names a file for every row that changed, and `kept` collects the first of them."""
    _check_gates(fail_on, until_sure)
    setup = comparison.new.setup
    if flips:
        refuse_input(setup, flips)
    reviews = comparison.reviews()

    def attempt(backlog: Backlog) -> Tally:
        tally = Tally(comparison, reviews, listing=bool(flips or kept))

        def changes() -> Iterator[list[ChangeRow]]:
            yield from map(tally.add, comparison.scan(session, backlog))
            if backlog:
                raise _UnansweredError

        with suppress(_UnansweredError):
            found = rounds(comparison, session, tally) if until_sure else changes()
            _drain(kept.watch(found) if kept else found, flips)
        return tally

    tally = session.settle(attempt)
    report = DiffReport(
        path=str(setup.project.path),
        against=comparison.name,
        sample=setup.sample,
        until_sure=until_sure,
        redaction_added=comparison.redaction_added,
        judgments=[*(each.result() for each in tally.judgments), *map(removed_judgment, comparison.removed)],
        added=comparison.added,
        cached=max(0, tally.answers - session.total.answers),
        asked=session.total,
        fail_on=list(dict.fromkeys(fail_on)),
    )
    report.failures = gate_failures(report)
    report.passed = not report.failures
    return report


def _drain(changes: Iterable[list[ChangeRow]], file: Path | None) -> None:
    if file:
        write_rows(file, ChangeRow._fields, changes, CHANGE_NUMBERS)
    else:
        deque(changes, maxlen=0)


def _check_gates(fail_on: Sequence[str], until_sure: bool) -> None:
    for gate in fail_on:
        if gate not in GATES:
            raise UsageError(f"--fail-on takes {', '.join(GATES)}, not {gate!r}{did_you_mean(gate, GATES)}")
        if until_sure and gate != "regression":
            raise UsageError(f"--fail-on {gate} needs every row, and --until-sure stops early; drop one")
