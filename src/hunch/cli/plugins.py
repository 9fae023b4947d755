"""`hunch plugins`."""

import click

from hunch.cli import examples, json_option
from hunch.engines.listing import Listed, list_engines
from hunch.report.text import aligned, as_json, printable


@click.command("plugins", epilog=examples("hunch plugins\nhunch plugins --json"))
@json_option
def command(json: bool) -> None:
    """List the engines, built in and installed.

    A spec's `model` picks one by its prefix. Each plugin is loaded, to show whether it works.
    """
    engines = list_engines()
    if json:
        click.echo(as_json(engines))
        return
    built_in = [(_written(engine), engine.about) for engine in engines if engine.package is None]
    plugins = [(_written(engine), engine.package, engine.about) for engine in engines if engine.package]
    lines = [
        "built in:",
        *aligned(built_in, "  "),
        "from plugins:" if plugins else "no plugins are installed",
    ]
    for line in (*lines, *aligned(plugins, "  ")):
        click.echo(printable(line))


def _written(engine: Listed) -> str:
    return f"{engine.prefix}:" if engine.prefix else "jev-…"
