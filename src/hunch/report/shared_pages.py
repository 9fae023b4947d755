"""`test --html` and `diff --html`: one file each, with the rows behind the figures."""

from collections.abc import Sequence

from hunch.evaluate.diff.results import DiffReport
from hunch.evaluate.diff.tally import ChangeRow
from hunch.evaluate.test.files import MistakeRow
from hunch.evaluate.test.run import TestReport
from hunch.report import diff as diff_words
from hunch.report.html import render

# A browser filters this many without a pause.
MOST_ROWS = 5_000
_MOST_CHARACTERS = 2_000


def test_page(report: TestReport, mistakes: Sequence[MistakeRow]) -> str:
    several = len(report.judgments) > 1
    rows = [
        (
            _subject(each, several),
            each.id,
            each.got or "(refused)",
            f"{each.p:.2f}",
            each.gold,
            _cut(each.text),
        )
        for each in sorted(mistakes, key=lambda each: -each.p)[:MOST_ROWS]
    ]
    measured = [each for result in report.judgments.values() for each in result.questions.values()]
    return render(
        "test", report=report, rows=rows, total=sum(each.mistakes.total for each in measured if each.mistakes)
    )


def diff_page(report: DiffReport, changes: Sequence[ChangeRow], total: int) -> str:
    several = len(report.judgments) > 1
    rows = [
        (
            _subject(each, several),
            each.id,
            f"{each.change} (noise)" if each.noise == "yes" else each.change,
            (each.outcome or "").replace("_", " "),
            _side(each.old, each.old_p, each.old_route),
            _side(each.new, each.new_p, each.new_route),
            each.gold,
            _cut(each.text),
        )
        for each in changes
    ]
    return render("diff", report=report, rows=rows, total=total, words=diff_words)


def _subject(row: MistakeRow | ChangeRow, several: bool) -> str:
    return f"{row.judgment}.{row.question}" if several else row.question


def _side(label: str | None, p: float | None, route: str | None) -> str:
    return " ".join(filter(None, [label, None if p is None else f"{p:.2f}", route]))


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"
