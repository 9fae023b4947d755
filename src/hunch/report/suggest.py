"""What `suggest` prints."""

from collections.abc import Iterator

from hunch.evaluate.suggest.run import SuggestReport, Trial
from hunch.report.figures import percent
from hunch.report.text import counted, excerpt, money, short_path


def suggest_lines(report: SuggestReport) -> Iterator[str]:
    yield (
        f"{report.question}: learning from {counted(report.teaching_rows, 'row')} "
        f"({counted(report.mistakes, 'mistake')}), judging on {report.judging_rows}; "
        f"now {percent(report.accuracy)} right on those"
    )
    several = any(rewrite.round > 1 or rewrite.choosing for rewrite in report.rewrites)
    for number, rewrite in enumerate(report.rewrites):
        name = f"rewrite {number}" + (f" (round {rewrite.round})" if several else "")
        if not rewrite.file:
            yield f"  {name}: rejected, as {excerpt(rewrite.reason, 200)}"
            continue
        yield f"  {name}: {rewrite.outcome}; {short_path(rewrite.file)}; {money(rewrite.cost)}"
        if rewrite.choosing:
            yield f"    against the best so far, {_trial(rewrite.choosing)}"
        if rewrite.judging:
            yield f"    on rows that took no part in making it, {_trial(rewrite.judging)}, p={rewrite.judging.p:.3f}"
    if not any(rewrite.outcome == "kept" for rewrite in report.rewrites):
        yield "no rewrite is measurably better; keep the question as it is"
    yield f"writer: {money(report.writer.cost)}; in all: {money(report.asked.cost)}. Your spec was not changed"


def _trial(trial: Trial) -> str:
    gain = trial.gain
    return (
        f"{percent(trial.accuracy)} of {trial.rows} right, {100 * gain.value:+.1f} points "
        f"({100 * gain.low:+.1f} to {100 * gain.high:+.1f}), {trial.fixed} fixed, {trial.broken} broken"
    )
