"""A whole comparison, counted batch by batch, and the rows of its file of changes."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hunch.evaluate.against import BothJudged, Comparison
from hunch.evaluate.diff.aligned import Aligned, align
from hunch.evaluate.diff.judgments import JudgmentTally
from hunch.evaluate.diff.results import Change, Side
from hunch.labels.reviews import Reviews


class ChangeRow(NamedTuple):
    """A line of the file of changes."""

    judgment: str
    question: str
    id: str
    change: str
    old: str | None
    old_p: float | None
    old_route: str | None
    new: str | None
    new_p: float | None
    new_route: str | None
    noise: str
    gold: str
    outcome: str | None
    text: str


CHANGE_NUMBERS = ("old_p", "new_p")


class Tally:
    def __init__(self, comparison: Comparison, reviews: Mapping[Path, Reviews], listing: bool) -> None:
        """With `listing`, `add` returns each row that changed."""
        self.judgments = [
            JudgmentTally(comparison, pair, reviews[pair.new.reviews]) for pair in comparison.pairs
        ]
        # How many answers were read, counting those of an unchanged question on both sides.
        self.answers = 0
        # The batch that was last added, by today's name of each judgment.
        self.latest: dict[str, Aligned] = {}
        self._listing = listing

    def add(self, both: BothJudged) -> list[ChangeRow]:
        for judged in (each for side in both for each in side.values() if not each.judgment.is_union):
            self.answers += sum(len(each.answers) + each.escalations for each in judged.questions.values())
        listed = []
        self.latest = {}
        for judgment in self.judgments:
            name = judgment.pair.new.name
            if (rows := align(judgment.pair, both)) is None:
                continue
            self.latest[name] = rows
            differences = judgment.add(rows)
            if self._listing:
                listed += [
                    _row(name, question, judgment.questions[question].change(rows, *positions))
                    for question, found in differences.items()
                    for positions in found
                ]
        return listed


def _row(judgment: str, question: str, change: Change) -> ChangeRow:
    return ChangeRow(
        judgment,
        question,
        change.id,
        change.kind,
        *_side_cells(change.old),
        *_side_cells(change.new),
        "yes" if change.noise else "no",
        "|".join(change.gold),
        change.outcome,
        " | ".join(change.state.values()),
    )


def _side_cells(side: Side | None) -> tuple[str | None, float | None, str | None]:
    return (
        (side.label, side.confidence and round(side.confidence, 3), side.route)
        if side
        else (None, None, None)
    )
