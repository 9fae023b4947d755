"""What `run` prints."""

from collections.abc import Iterator

from hunch.report.figures import spend_text
from hunch.report.text import counted, excerpt, money, printable, short_path
from hunch.runner.agreement import Agreed
from hunch.runner.run import JudgmentRun, QuestionRun, RunReport

_MOST_LABELS = 5


def run_lines(report: RunReport, *, verbose: bool = False) -> Iterator[str]:
    for run in report.judgments:
        yield from map(printable, _judgment_lines(run, verbose))
    if len(report.judgments) > 1:
        yield f"total: {spend_text(sum(run.cached for run in report.judgments), report.asked)}"
    if report.sample:
        yield f"--sample {report.sample}: the answers are cached, and no table was written"
        return
    tables = [run.table or "" for run in report.judgments]
    written = f'table "{tables[0]}"' if len(tables) == 1 else f"{len(tables)} tables"
    yield printable(f"materialized {written} in {short_path(report.store)} (run {report.run_id})")


def _judgment_lines(run: JudgmentRun, verbose: bool) -> Iterator[str]:
    name = run.judgment if run.table in (None, run.judgment) else f'{run.judgment} (table "{run.table}")'
    if run.branches:
        yield f"{name}: union of {len(run.branches)} judgments, {counted(run.rows, 'row')}"
    else:
        kept = f", where kept {run.rows}" if run.filtered else ""
        rows = counted(run.rows_in, "row", digits="d")
        yield f"{name}: {rows} in{kept}; answers: {spend_text(run.cached, run.asked)}"
    if not run.rows:
        yield f"  no rows: {'`where` kept none' if run.rows_in else 'none came in'}, so the table is empty"
    for question, counts in run.questions.items():
        if summary := _question_summary(counts, verbose):
            yield f"  {question}: {summary}"
    if run.agreement:
        yield from _agreement_lines(run, run.agreement)
    if run.truncated_rows:
        yield f"  {counted(run.truncated_rows, 'row')} truncated: {run.model} read only the start of the text"
    if run.refused_rows and not run.branches:
        yield f"  {counted(run.refused_rows, 'row')} refused by {run.model}; see the _error column"
        yield from (f"    {excerpt(row, 40)}: {reason}" for row, reason in run.refusals.items())
    if run.blocked_rows:
        yield f"  {counted(run.blocked_rows, 'row')} left out, for want of an answer that was refused upstream"


def _agreement_lines(run: JudgmentRun, agreed: Agreed) -> Iterator[str]:
    if not agreed.rows:
        yield f"  agreement {agreed.level:g}: learning would not have paid, so every answer is the engine's"
        return
    saved = agreed.saved
    yield (
        f"  agreement {agreed.level:g}: {counted(agreed.rows, 'row')} answered locally, which saves "
        f"{counted(saved.requests, 'request')} (~{money(saved.cost)}); the _by columns say which"
    )
    yield f"  with 95% confidence, at least {100 * agreed.level:g}% of rows have the labels that {run.model} would give"
    yield "  agreement is not accuracy: where the engine is wrong, so are these"


def _question_summary(counts: QuestionRun, verbose: bool) -> str:
    parts = []
    if verbose or len(counts.labels) <= _MOST_LABELS:
        parts.append(", ".join(f"{excerpt(label, 32)} {rows}" for label, rows in counts.labels.most_common()))
    else:
        parts.append(f"{len(counts.labels)} different answers")
    if counts.escalated:
        parts.append(f"{counts.escalated} escalated")
    if counts.act and counts.review:
        bars = "/".join(f"{bar:g}" for bar in dict.fromkeys(counts.act.values()))
        parts.append(f"{counts.review} below act={bars} → review")
    return "; ".join(filter(None, parts))
