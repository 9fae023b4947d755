import click

from hunch.cli.common import Flags, project_command
from hunch.errors import LintError
from hunch.report.progress import warn_of
from hunch.report.text import counted
from hunch.runner.checks import lint_project


@project_command("source", "model", "target", example="hunch lint specs/")
def command(flags: Flags) -> None:
    """Check a spec or a folder of specs, and follow its columns from the source through the graph.

    Every finding is shown, with its file and line. Errors give exit code 2; a spec that cannot be loaded, 1.
    """
    project = flags.setup().project
    findings = lint_project(project, flags.options.source)
    ok = all(finding.severity != "error" for finding in findings)
    if not flags.json:
        warn_of(findings)
    report = {"ok": ok, "judgments": list(project.judgments), "findings": findings}
    flags.report(report, [f"lint: ok ({counted(len(project.judgments), 'judgment')})"] if ok else [])
    if not ok:
        raise click.exceptions.Exit(LintError.exit_code)
