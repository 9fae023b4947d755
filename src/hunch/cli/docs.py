import click

from hunch.cli.common import Flags, project_command
from hunch.disk import write_text
from hunch.evaluate.site import manifest_of, site_of
from hunch.evaluate.test.files import results_path
from hunch.report.html import render
from hunch.report.text import as_json, short_path
from hunch.runner.checks import refuse_errors


@project_command("model", "target", example="hunch test specs\nhunch docs specs --open")
@click.option("--open", "show", is_flag=True, help="Open the page in a browser.")
def command(flags: Flags, show: bool) -> None:
    """Write one offline page that describes a project and its latest test results, and a JSON manifest.

    Nothing is asked, and the page holds no row's text.
    """
    setup = flags.setup()
    refuse_errors(setup.project.findings)
    site, results = site_of(setup), results_path(setup)
    page, manifest = results.with_suffix(".html"), results.with_suffix(".manifest.json")
    write_text(page, render("docs", site=site))
    write_text(manifest, as_json(manifest_of(setup)) + "\n")
    counts = ", ".join(f"{count} {status}" for status, count in site.statuses.items())
    flags.report(
        {"statuses": site.statuses, "page": page, "manifest": manifest},
        [f"{site.name}: {counts}", f"page: {short_path(page)}", f"manifest: {short_path(manifest)}"],
    )
    if show:
        click.launch(page.as_uri())
