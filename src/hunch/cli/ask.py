import shlex
from collections.abc import Iterator
from pathlib import Path

import click

from hunch.cli import examples, json_option
from hunch.cli.drafting import columns_option, comma_separated, engine_line, model_option
from hunch.integrations.ask import ACT, Asked, answer, draft_question
from hunch.report.figures import spend_text
from hunch.report.progress import warn_of, watching
from hunch.report.text import aligned, as_json, counted, excerpt, printable, short_path
from hunch.runner.job import Job
from hunch.runner.setup import Options, set_up


@click.command(
    "ask",
    epilog=examples(
        'hunch ask "Does the customer want a refund?" tickets.csv\n'
        'hunch ask "Which team should answer?" tickets.xlsx --options billing,tech --name team'
    ),
)
@click.argument("question")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--options", metavar="A,B", help="The answers to choose from. Default: yes or no.")
@columns_option
@click.option("--name", metavar="NAME", help="Default: the question's first telling words.")
@model_option
@click.option(
    "--max-cost",
    type=click.FloatRange(min=0),
    metavar="USD",
    help="Never spend more than this. [env: HUNCH_MAX_COST]",
)
@json_option
def command(
    question: str,
    file: Path,
    options: str | None,
    columns: str | None,
    name: str | None,
    model: str | None,
    max_cost: float | None,
    json: bool,
) -> None:
    """Ask QUESTION about every row of FILE: CSV, TSV, xlsx, JSONL or Parquet.

    Writes the answers to NAME.answers.csv, and a spec to NAME.yml for the other commands. Asking again
    pays only for rows that are new or changed.
    """
    choices = None if options is None else comma_separated(options)
    draft = draft_question(question, file, choices, comma_separated(columns), name, model)
    project = draft.save()
    click.echo(printable(engine_line(draft, project)), err=json)
    job = Job(set_up(project, Options(max_cost=max_cost)))
    warn_of(job.warnings)
    asked = answer(job, job.session(watching()))
    click.echo(as_json(asked) if json else printable("\n".join(_lines(asked, draft.file))))
    if asked.run.refused_rows:
        raise click.exceptions.Exit(1)


def _lines(asked: Asked, spec: Path) -> Iterator[str]:
    (run,) = asked.run.judgments
    yield f"{counted(asked.rows, 'row')}: {spend_text(run.cached, run.asked)}"
    shares = [(excerpt(label), f"{n:,}", f"{n / asked.rows:.0%}") for label, n in asked.labels.items()]
    yield from aligned(shares, "  ")
    yield f"{asked.confident:,} of {asked.rows:,} are confident enough to act on (p ≥ {ACT})"
    if run.truncated_rows:
        yield f"warning: the engine read {counted(run.truncated_rows, 'long row')} only in part"
    if run.refused_rows:
        yield f"the engine refused {counted(run.refused_rows, 'row')}; the column _error says why"
    if asked.least_sure:
        yield "least sure:"
    cells = [
        (excerpt(r.id, 20), excerpt(r.label, 30), f"{r.p:.3f}", excerpt(r.text)) for r in asked.least_sure
    ]
    yield from aligned(cells, "  ")
    yield f"wrote {short_path(asked.answers)} and {spec}"
    yield f"next: {shlex.join(['hunch', 'review', str(spec)])}"
