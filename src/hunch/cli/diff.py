from pathlib import Path

import click

from hunch.cli.common import ROW_FLAGS, Flags, html_option, project_command, refuse_unless_html
from hunch.evaluate.against import Comparison
from hunch.evaluate.diff.gates import GATES
from hunch.evaluate.diff.run import FirstChanges, run_diff
from hunch.report.diff import diff_lines
from hunch.report.diff_markdown import diff_markdown
from hunch.report.github import append_step_summary
from hunch.report.progress import warn_of, watching
from hunch.spec.load import read_project


@project_command(
    *ROW_FLAGS,
    "verbose",
    example="hunch diff triage.yml --against git:HEAD\n"
    "hunch diff triage.yml --model jev-1.14.0 --until-sure\n"
    "hunch diff specs --against git:origin/main --fail-on regression",
)
@click.option("--against", metavar="PATH|git:REF", help="The old version: a spec, a folder, or a commit.")
@click.option(
    "--until-sure",
    is_flag=True,
    help="Ask about gold rows in random order, and stop once the result is clear.",
)
@click.option(
    "--fail-on",
    metavar="|".join(GATES),
    multiple=True,
    help="Exit 1 if accuracy is significantly worse, if any row changes, or if an exposure is affected. "
    "May be repeated.",
)
@click.option(
    "--flips",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write every row that changed to a CSV, xlsx, JSONL or Parquet file.",
)
@click.option("--markdown", is_flag=True, help="Print the report as Markdown, for a pull request.")
@html_option
def command(
    flags: Flags,
    against: str | None,
    until_sure: bool,
    fail_on: tuple[str, ...],
    flips: Path | None,
    markdown: bool,
    html: Path | None,
) -> None:
    """Run two versions of a spec on today's rows, and show which answers differ and whether that is better.

    PATH is the new version. With --model, it runs on that engine; the old version is then --against, or else
    PATH on its own engine. Both share one --max-cost, and their answers stay cached. No table is written.
    """
    refuse_unless_html(html)
    comparison = Comparison(read_project(flags.path), flags.options, against, flags.node)
    warn_of(comparison.new.warnings)
    gates = [gate.strip() for given in fail_on for gate in given.split(",")]
    session = comparison.session(watching())
    if html:
        from hunch.disk import write_text
        from hunch.report.shared_pages import MOST_ROWS, diff_page
    kept = FirstChanges(MOST_ROWS) if html else None
    report = run_diff(comparison, session, until_sure=until_sure, fail_on=gates, flips=flips, kept=kept)
    if html and kept:
        write_text(html, diff_page(report, kept.rows, kept.total))
    flags.report(report, diff_markdown(report) if markdown else diff_lines(report, verbose=flags.verbose))
    append_step_summary(diff_markdown(report))
    if not report.passed:
        raise click.exceptions.Exit(1)
