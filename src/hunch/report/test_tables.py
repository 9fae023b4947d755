"""The tables of a test report."""

from collections.abc import Iterator, Mapping, Sequence

from hunch.evaluate.test import results as out
from hunch.report.figures import percent, with_interval
from hunch.report.test_figures import figure
from hunch.report.text import aligned, excerpt

_MOST_ROWS = 12
_FEW_ROWS = 10


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], most: int | None = None) -> Iterator[str]:
    if rows:
        yield from aligned([header, *rows[:most]])
    if most and rows[most:]:
        yield f"… and {len(rows) - most:,} more"


def _few(rows: int) -> str:
    return "few rows" if rows < _FEW_ROWS else ""


def slice_tables(question: out.QuestionResult, verbose: bool) -> Iterator[str]:
    for column, slices in question.slices.items():
        rows = [
            (excerpt(k, 32) or "(empty)", f"{s.rows:,}", figure(s), _few(s.rows)) for k, s in slices.items()
        ]
        yield from _table((f"by {column}", "rows", "accuracy", ""), rows, None if verbose else _MOST_ROWS)


def group_table(metric: out.MetricResult, verbose: bool) -> Iterator[str]:
    rows = [
        (
            excerpt(name, 32),
            f"{group.fired:,} of {group.rows:,}",
            with_interval(group.rate, group.ci),
            with_interval(group.gold_rate.rate, group.gold_rate.ci) if group.gold_rate else "",
            _few(group.rows),
        )
        for name, group in metric.groups.items()
    ]
    header = (f"by {metric.by}", "rows", "rate", "on gold" if metric.gold else "", "")
    yield from _table(header, rows, None if verbose else _MOST_ROWS)
    if metric.no_group:
        yield f"{metric.no_group:,} more with no {metric.by}"


def question_tables(question: out.QuestionResult, texts: Mapping[str, str]) -> Iterator[str]:
    yield from _details(question)
    for table in (_reliability, _dial, _classes, _confusions, _baseline):
        if lines := list(table(question)):
            yield from ("", *lines)
    if question.mistakes and question.mistakes.total:
        rows = [
            (
                excerpt(each.id, 20),
                excerpt(each.got or "(refused)", 32),
                f"{each.p:.2f}",
                excerpt("|".join(each.gold), 32),
                excerpt(texts[each.id]),
            )
            for each in question.mistakes.most_confident
        ]
        yield from ("", *_table(("mistake", "got", "p", "gold", "text"), rows))
    yield ""


def _details(question: out.QuestionResult) -> Iterator[str]:
    gold = question.gold
    spot_checks = f" ({question.spot_checks:,} spot checks)" if question.spot_checks else ""
    yield f"{question.type}; gold: {gold.source:,} from the source, {gold.review:,} from reviews{spot_checks}"
    if question.accuracy and question.accuracy.on_gold:
        yield f"on the rows with gold, reviewed or not: {figure(question.accuracy.on_gold)}"
    if question.declined or question.escalated:
        yield f"{question.declined:,} answered none_of_these; {question.escalated:,} escalated"
    if question.confidence_auroc:
        both = ", ".join(f"{name} {each.value:.3f}" for name, each in question.confidence_auroc.items())
        yield f"AUROC of confidence for right against wrong: {both}"
    if question.recall and (at := question.recall.at_act):
        read = with_interval(at.read, at.read_ci)
        yield f"setting aside each no from {at.threshold:g} keeps {figure(at)} of yes rows, and {read} of all"


def _reliability(question: out.QuestionResult) -> Iterator[str]:
    rows = [
        (
            f"{each.start:.1f}–{each.end:.1f}",
            f"{each.rows:,}",
            f"{percent(each.stated)}",
            figure(each.observed),
        )
        for each in question.reliability
    ]
    return _table(("P(yes)" if question.type == "noul" else "confidence", "rows", "stated", "observed"), rows)


def _dial(question: out.QuestionResult) -> Iterator[str]:
    bars = question.act.threshold if question.act else None
    rows = []
    for side in ("yes", "no") if question.type == "noul" else ("",):
        for entry in question.dial:
            step = getattr(entry, side) if side else entry
            rows.append(
                (
                    f"{side} {entry.threshold:g}".strip(),
                    with_interval(step.automated, step.automated_ci),
                    with_interval(step.wrong if step.automated else None, step.wrong_ci),
                    "← act" * (entry.threshold == (bars[side] if isinstance(bars, dict) else bars)),
                )
            )
    return _table(("act at", "automated", "wrong", ""), rows)


def _classes(question: out.QuestionResult) -> Iterator[str]:
    rows = [
        (excerpt(label, 40), f"{each.rows:,}", figure(each.precision), figure(each.recall), figure(each.f1))
        for label, each in question.classes.items()
    ]
    return _table(("class", "rows", "precision", "recall", "F1"), rows)


def _confusions(question: out.QuestionResult) -> Iterator[str]:
    rows = [
        (excerpt(cell.gold or "(no option)", 40), excerpt(cell.got or "(refused)", 40), f"{cell.rows:,}")
        for cell in question.confusion
        if cell.got is None or cell.got != cell.gold
    ]
    return _table(("gold", "taken for", "rows"), rows, 8)


def _baseline(question: out.QuestionResult) -> Iterator[str]:
    names = ("accuracy", "recall", "precision", "auroc")
    both = {"baseline": question.baseline, "model": question.baseline.model} if question.baseline else {}
    rows = [
        (who, *(with_interval(getattr(each, name), each.ci.get(name)) for name in names))
        for who, each in both.items()
    ]
    return _table(("", "accuracy", "recall", "precision", "AUROC"), rows)
