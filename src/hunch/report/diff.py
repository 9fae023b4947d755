"""What `diff` prints."""

import json
from collections.abc import Iterator

from hunch.evaluate.diff.results import (
    Change,
    DiffReport,
    Edit,
    ExposureDiff,
    GoldComparison,
    QuestionDiff,
    Side,
)
from hunch.report.figures import percent, spend_text, unreadable_text
from hunch.report.text import aligned, counted, excerpt, printable, short_path

MARKS = {"fixed": "✓", "broken": "✗"}
_VERDICTS = {"better": "better", "worse": "worse", "negligible": "no difference that matters"}


def diff_lines(report: DiffReport, *, verbose: bool = False) -> Iterator[str]:
    return map(printable, _lines(report, verbose))


def title(report: DiffReport) -> str:
    rows = f", on --sample {report.sample}" if report.sample else ""
    rows += ", on the gold rows that --until-sure needed" if report.until_sure else ""
    return f"{short_path(report.path)} against {report.against}{rows}"


def _lines(report: DiffReport, verbose: bool) -> Iterator[str]:
    yield title(report)
    if report.redaction_added:
        yield "both versions ran under today's `redact`, so what the new rules change is not shown"
    several = len(report.judgments) + len(report.added) > 1
    for judgment in report.judgments:
        if several or judgment.old_name != judgment.name:
            was = f" (against {judgment.old_name})" if judgment.old_name != judgment.name else ""
            yield f"\n═══ {judgment.name}{was}"
        for question in judgment.questions:
            yield f"{question.name}: {headline(question)}"
            yield from (f"  {line}" for line in _question_lines(question, verbose))
        yield from map(exposure_text, judgment.exposures)
    yield from (f"\n═══ {name}: new judgment, nothing to compare" for name in report.added)
    yield f"\nanswers: {spend_text(report.cached, report.asked)}"
    yield from (f"FAIL {failure}" for failure in report.failures)
    if report.fail_on and report.passed:
        yield f"PASS --fail-on {', '.join(report.fail_on)}"


def headline(question: QuestionDiff) -> str:
    if question.status == "added":
        return "new question, nothing to compare"
    if question.status == "removed":
        return "removed"
    text = "unchanged (same keys, 0 calls)"
    if question.status == "changed":
        text = f"{question.flips}/{question.rows} rows flip ({question.noise} within noise band)"
    if question.old_name != question.name:
        text += f"; renamed from {question.old_name}"
    return text


def _question_lines(question: QuestionDiff, verbose: bool) -> Iterator[str]:
    if question.status != "changed":
        return
    if verbose:
        yield from (f"{edit.key}: {edit_text(edit)}" for edit in question.edits)
    elif question.edits:
        yield "changed: " + ", ".join(map(_edit_summary, question.edits))
    yield from findings(question)
    moves = [each for each in question.transitions if each.old != each.new]
    if verbose and moves:
        yield "commonest flips:"
        cells = [(str(each.rows), f"{_label(each.old)} → {_label(each.new)}") for each in moves[:8]]
        yield from aligned(cells, "  ")
    shown = question.changes[: 12 if verbose else 5]
    yield from aligned(
        (
            MARKS.get(change.outcome or "", " "),
            f"#{excerpt(change.id, 24)}",
            change_text(change),
            "~noise" if change.noise else "",
            excerpt(" | ".join(change.state.values()), 100 if verbose else 44),
        )
        for change in shown
    )
    if question.flips > len(shown):
        yield f"… and {counted(question.flips - len(shown), 'more flip')}; --flips FILE saves them all"


def findings(question: QuestionDiff, gold_values: bool = True) -> Iterator[str]:
    """What a changed question's figures say, one sentence to a line."""
    if question.upstream_only:
        yield "the question is the same: only what it reads from changed"
    if question.entered or question.left:
        yield f"{counted(question.entered, 'row')} entered, {question.left:,} left"
    if question.to_act or question.to_review:
        yield (
            f"routes: {counted(question.to_act + question.to_review, 'row')} changed "
            f"({question.to_review:,} act → review, {question.to_act:,} review → act)"
        )
    if question.refused:
        yield f"{counted(question.refused, 'row')} refused by an engine, which counts as wrong"
    if (moved := question.movement) and moved.mean_absolute:
        of = "yes" if question.type == "noul" else "old answer"
        yield f"probabilities moved: mean |Δ| {moved.mean_absolute:.3f}, mean Δ p({of}) {moved.mean:+.3f}"
    if question.unreadable_gold:
        yield (
            unreadable_text(question.unreadable_gold)
            if gold_values
            else "some gold is no answer, and was left out"
        )
    if question.trained_on:
        yield f"gold left out of {counted(question.trained_on, 'row')} that a distilled model learnt from"
    if question.gold and (question.flips or question.gold.population):
        yield from _gold_lines(question.gold)
    elif question.flips:
        yield "no gold: `hunch review --against` asks you about the flips"


def _gold_lines(gold: GoldComparison) -> Iterator[str]:
    yield (
        f"gold accuracy on the {gold.rows} shared rows with gold {percent(gold.old_accuracy)} → "
        f"{percent(gold.new_accuracy)}  (✓ {gold.fixed} fixed, ✗ {gold.broken} broken, "
        f"{gold.both_wrong} wrong both times, {gold.without_gold} without gold)"
    )
    change = gold.difference
    points = f"{100 * change.value:+.1f} points (95%: {100 * change.low:+.1f} to {100 * change.high:+.1f})"
    if gold.p is None:
        yield f"sure after {gold.rows} of {gold.population} gold rows: {_VERDICTS[gold.verdict]}, {points}"
    elif gold.verdict == "unclear":
        yield f"paired sign test p={gold.p:.3f} → NOT significant: could be chance, {points}"
    else:
        yield f"paired sign test p={gold.p:.3f} → significant: {_VERDICTS[gold.verdict]}, {points}"


def exposure_text(exposure: ExposureDiff) -> str:
    uses = [
        name if values is None else f"{name} = {'|'.join(values)}"
        for name, values in (exposure.uses or {}).items()
    ]
    subject = f"{exposure.name} ({exposure.kind}, reads {', '.join(uses) or 'every answer'})"
    if not exposure.affected:
        return f"does not affect {subject}"
    effects = [counted(exposure.rows, "row")] if exposure.rows else []
    if exposure.rerouted:
        effects.append(f"{exposure.rerouted:,} rerouted")
    if exposure.lost:
        effects.append(f"loses {', '.join(exposure.lost)}")
    return f"affects {subject}: {', '.join(effects)}" + (
        f"; owner {exposure.owner}" if exposure.owner else ""
    )


def change_text(change: Change) -> str:
    routes = change.kind == "route"
    return f"{_side(change.old, routes)} → {_side(change.new, routes)}"


def edit_text(edit: Edit) -> str:
    return " → ".join(excerpt(json.dumps(each, ensure_ascii=False), 160) for each in (edit.old, edit.new))


def _edit_summary(edit: Edit) -> str:
    return f"{edit.key} {edit_text(edit)}" if edit.key in ("model", "act") else edit.key


def _side(side: Side | None, with_route: bool) -> str:
    if side is None:
        return "(left out)"
    confidence = "" if side.confidence is None else f" {side.confidence:.2f}"
    return _label(side.label) + confidence + (f" {side.route or 'act'}" if with_route else "")


def _label(label: str | None) -> str:
    return "(refused)" if label is None else excerpt(label, 32)
