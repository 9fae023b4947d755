import click
from msgspec.structs import replace

from hunch.cli.common import ROW_FLAGS, Flags, project_command
from hunch.report.progress import watching
from hunch.report.run import run_lines
from hunch.runner.run import run_job


@project_command(*ROW_FLAGS, "verbose", example="hunch run triage.yml --max-cost 0.50")
@click.option("--allow-change", is_flag=True, help="Accept a change to a spec with `on_change: freeze`.")
@click.option(
    "--agreement",
    type=float,
    metavar="SHARE",
    help="Learn from the engine and answer easy rows locally, keeping this share of rows equal to its answers.",
)
@click.option(
    "--ray",
    is_flag=False,
    flag_value="local",
    metavar="[ADDRESS]",
    help="Spread the work over a Ray cluster; without an address, on one started here. Put it after PATH.",
)
def command(flags: Flags, allow_change: bool, agreement: float | None, ray: str | None) -> None:
    """Ask for the answers that the store lacks, then write each judgment's table.

    --node runs that judgment and all that it reads from. With --sample, answers are cached but no table is
    written. If the engine refuses a row, the rest still finish, and the exit code is 1.
    """
    flags.options = replace(flags.options, agreement=agreement)
    job = flags.job([flags.node])
    report = run_job(job, job.session(watching()), allow_change=allow_change, ray=ray)
    lines = list(run_lines(report, verbose=flags.verbose))
    if not report.sample:
        node = ["--node", job.judgments[-1].name] if len(job.project.judgments) > 1 else []
        lines.append(f"next: {flags.command_line('show', *node)}")
        if any(each.tests or each.examples or any(q.gold for q in each.questions) for each in job.judgments):
            lines.append(f"      {flags.command_line('test')}")
    flags.report(report, lines)
    if report.refused_rows:
        raise click.exceptions.Exit(1)
