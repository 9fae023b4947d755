from pathlib import Path

import click

from hunch.cli.common import ROW_FLAGS, Flags, html_option, project_command, refuse_unless_html
from hunch.disk import remove, write_text
from hunch.errors import UsageError
from hunch.evaluate.test.files import as_document
from hunch.evaluate.test.run import Tester
from hunch.report.github import append_step_summary
from hunch.report.progress import warn_of, watching
from hunch.report.test import report_lines
from hunch.report.test_ci import junit_xml, summary_markdown
from hunch.runner.inputs import refuse_input

_FILE = click.Path(dir_okay=False, path_type=Path)


@project_command(
    *ROW_FLAGS,
    "verbose",
    example="hunch test triage.yml\n"
    "hunch test triage.yml --by language --mistakes mistakes.xlsx\n"
    "hunch test specs --max-cost 0 --junit report.xml",
)
@click.option(
    "--by", metavar="COLUMN", multiple=True, help="Accuracy for each value of a column. May be repeated."
)
@click.option("--mistakes", type=_FILE, help="Write every mistake to a CSV, xlsx, JSONL or Parquet file.")
@click.option("--junit", "--junit-xml", type=_FILE, help="Write the checks and examples as JUnit XML.")
@click.option("--receipt", is_flag=True, help="Also write the results beside the spec, in a form to commit.")
@html_option
def command(
    flags: Flags,
    by: tuple[str, ...],
    mistakes: Path | None,
    junit: Path | None,
    receipt: bool,
    html: Path | None,
) -> None:
    """Measure the answers against gold and reviews, and run the spec's checks and examples.

    Missing answers are asked for first. The exit code is 1 if a check or an example fails, or if a check cannot
    be evaluated, unless it has `severity: warn`. Intervals are 95%. No table is written.
    """
    refuse_unless_html(html)
    setup = flags.setup()
    if junit:
        refuse_input(setup, junit)
        if junit.suffix.lower() != ".xml":
            raise UsageError(f"--junit {junit}: the name must end in .xml")
        # An earlier report must not pass for that of a test that did not finish.
        remove(junit)
    tester = Tester(setup, flags.node, by=by, mistakes=mistakes, receipt=receipt)
    warn_of(tester.job.warnings)
    report = tester.run(tester.job.session(watching()))
    if junit:
        write_text(junit, junit_xml(report))
    if html:
        from hunch.report.shared_pages import MOST_ROWS, test_page

        write_text(html, test_page(report, tester.mistakes(MOST_ROWS)))
    append_step_summary(summary_markdown(report))
    lines = [line.rstrip() for line in report_lines(report, verbose=flags.verbose)]
    node = ["--node", list(report.judgments)[-1]] if len(setup.project.judgments) > 1 else []
    flags.report(as_document(report), [*lines, f"next: {flags.command_line('review', *node)}"])
    if not report.passed:
        raise click.exceptions.Exit(1)
