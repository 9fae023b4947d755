"""What `distill` prints."""

from collections.abc import Iterator

from hunch.learn.distill import MAX_ERROR, RARE_CLASS, DistillReport, Learnt
from hunch.report.figures import with_interval
from hunch.report.text import counted, excerpt, short_path

_MOST_RARE = 5


def distill_lines(report: DistillReport) -> Iterator[str]:
    yield f"{report.judgment}: wrote {short_path(report.folder)} (encoder {report.encoder}; nothing was asked)"
    for name, learnt in report.questions.items():
        yield from _question_lines(name, learnt)
    for name, why in report.skipped.items():
        yield f"  {name}: skipped: {why}. A spec that asks it cannot use this model"
    if report.held_out:
        yield f"{counted(report.held_out, 'gold row')} kept back, for `hunch test` to score the model on"
    else:
        yield "no gold row was kept back: give `hunch test` other rows with --source, or distill with --hold-out N"
    yield f"to use it, set `model: {report.model}` in the spec"
    if report.teacher and not report.teacher.startswith(("local:", "distilled:")):
        yield f"to pass unsure rows on, give each question `act` and `escalate: {{model: {report.teacher}}}`"


def _question_lines(name: str, learnt: Learnt) -> Iterator[str]:
    accuracy = learnt.accuracy
    yield f"  {name}: {counted(learnt.rows, 'row')} ({learnt.gold_rows:,} with gold), {learnt.classes} classes"
    measure = (
        "held-out accuracy" if learnt.gold_rows == learnt.rows else "held-out agreement with these labels"
    )
    yield (
        f"    {measure} {with_interval(accuracy.value, (accuracy.low, accuracy.high))}, "
        f"calibration error {learnt.calibration_error:.3f}"
    )
    if learnt.act is None:
        yield f"    no `act` is shown to keep the error under {MAX_ERROR:.0%}; more labels may find one"
    else:
        yield f"    act: {learnt.act:g} automates {learnt.automated:.0%} with under {MAX_ERROR:.0%} error"
    if learnt.rare:
        listed = [f"{excerpt(label, 32)} {rows}" for label, rows in learnt.rare.items()]
        more = f" and {len(listed) - _MOST_RARE} more" if len(listed) > _MOST_RARE else ""
        yield f"    under {RARE_CLASS} rows: {', '.join(listed[:_MOST_RARE])}{more}"
