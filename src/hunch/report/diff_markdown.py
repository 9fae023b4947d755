"""A diff as Markdown, for a pull request. More people read that than may read the rows, so it has no row text."""

from collections.abc import Iterator

from hunch.evaluate.diff.results import DiffReport, QuestionDiff
from hunch.report.diff import MARKS, change_text, exposure_text, findings, headline, title
from hunch.report.figures import percent, spend_text
from hunch.report.text import escaped, excerpt


def diff_markdown(report: DiffReport) -> Iterator[str]:
    outcome = "" if not report.fail_on else ": passed" if report.passed else ": failed"
    yield f"### hunch diff{outcome}\n\n{escaped(title(report))}\n"
    yield from (f"- **FAIL** {escaped(failure)}" for failure in report.failures)
    several = len(report.judgments) > 1
    named = [
        (f"{name}.{each.name}" if several else each.name, each) for name, each in report.named_questions()
    ]
    yield "\n| Question | Rows | Accuracy | Fixed | Broken | Verdict |\n|---|---|---|---|---|---|"
    yield from (_table_row(name, headline(each), *_gold_cells(each)) for name, each in named)
    yield ""
    yield from (f"- {escaped(exposure_text(each))}" for j in report.judgments for each in j.exposures)
    yield from (f"- {escaped(name)} is a new judgment" for name in report.added)
    for name, question in named:
        if question.status == "changed":
            yield from _details(name, question)
    yield f"\nAnswers: {escaped(spend_text(report.cached, report.asked))}"


def _gold_cells(question: QuestionDiff) -> list[str]:
    if (gold := question.gold) is None:
        return [""] * 4
    accuracy = f"{percent(gold.old_accuracy)} → {percent(gold.new_accuracy)}"
    verdict = gold.verdict + ("" if gold.p is None else f" (p={gold.p:.3f})")
    return [accuracy, str(gold.fixed), str(gold.broken), verdict]


def _details(name: str, question: QuestionDiff) -> Iterator[str]:
    yield f"\n#### {escaped(name)}\n"
    yield from (f"- {escaped(line)}" for line in findings(question, gold_values=False))
    if question.changes:
        yield "\n| | Row | Change | |\n|---|---|---|---|"
    for change in question.changes[:12]:
        mark = MARKS.get(change.outcome or "", "")
        yield _table_row(mark, excerpt(change.id, 40), change_text(change), "noise" if change.noise else "")


def _table_row(*cells: str) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"
