from pathlib import Path

import click

from hunch.cli.common import Flags, html_option, project_command, refuse_unless_html
from hunch.disk import write_text
from hunch.evaluate.compare import Candidates
from hunch.report import compare as words
from hunch.report.progress import warn_of, watching
from hunch.spec.load import read_project


@project_command(
    "node",
    "source",
    "traffic",
    "sample",
    "max_cost",
    "target",
    example="hunch compare triage.yml --model jev-1.13.0 --model deepseek:deepseek-flash --sample 500\n"
    "hunch compare triage.yml --spec candidates/triage.yml",
)
@click.option("--model", "models", multiple=True, metavar="ENGINE", help="An engine to try. May be repeated.")
@click.option("--spec", "specs", multiple=True, metavar="PATH", help="Another spec to try. May be repeated.")
@html_option
def command(flags: Flags, models: tuple[str, ...], specs: tuple[str, ...], html: Path | None) -> None:
    """Compare engines or specs on accuracy, calibration, cost and speed, and name the cheapest that will do.

    Only rows with gold are asked about, and all candidates share one --max-cost. PATH as written is one of them,
    unless two or more engines are given and no other spec.
    """
    refuse_unless_html(html)
    others = {spec: read_project(Path(spec)) for spec in specs}
    candidates = Candidates(read_project(flags.path), flags.options, models, others, flags.node)
    warn_of(candidates.warnings)
    report = candidates.compare(watching())
    if html:
        from hunch.report.html import render

        write_text(html, render("compare", report=report, words=words))
    flags.report(report, words.compare_lines(report))
