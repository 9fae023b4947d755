import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hunch import recipes
from hunch.cli import examples, json_option
from hunch.cli.drafting import columns_option, comma_separated, engine_line, model_option
from hunch.errors import UsageError
from hunch.report.text import aligned, as_json, counted, printable

if TYPE_CHECKING:
    from hunch.integrations.drafts import Draft


@click.command("init", epilog=examples("hunch init tickets\nhunch init --from labelled.csv --label team"))
@click.argument("recipe", required=False)
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("-l", "--list", "listing", is_flag=True, help="List the recipes.")
@click.option(
    "--from", "file", metavar="FILE", type=click.Path(path_type=Path), help="Draft a spec for this file."
)
@click.option("--label", metavar="COLUMN", help="The file's column of right answers.")
@click.option("--question", metavar="TEXT", help="What to ask. Default: made from the column's name.")
@columns_option
@click.option("--name", metavar="NAME", help="The spec's name. Default: the file's.")
@model_option
@json_option
def command(
    recipe: str | None, folder: Path | None, listing: bool, file: Path | None, json: bool, **drafting: Any
) -> None:
    """Copy a recipe into a new FOLDER, by default one named after it. Without RECIPE, list them.

    With --from and --label, write NAME.yml instead: a spec with the file's labels as its options and its
    gold, and a first test. Nothing is asked.
    """
    if file or any(drafting.values()):
        if recipe or not (file and drafting["label"]):
            raise UsageError("to draft a spec, give --from FILE and --label COLUMN, and no recipe")
        from hunch.integrations.drafts import from_labels

        _save(from_labels(file, columns=comma_separated(drafting.pop("columns")), **drafting), json)
    elif listing or recipe is None:
        summaries = recipes.summaries()
        click.echo(as_json(summaries) if json else "\n".join(aligned(summaries.items())))
    else:
        _copy(recipe, folder, json)


def _copy(recipe: str, folder: Path | None, json: bool) -> None:
    folder = recipes.copy(recipe, folder)
    if json:
        click.echo(as_json({"recipe": recipe, "folder": folder}))
    else:
        click.echo(f"copied {recipe} to {folder}; its README.md explains it")
        click.echo(f"next: {shlex.join(['hunch', 'run', str(folder)])}")


def _save(draft: "Draft", json: bool) -> None:
    project = draft.save()
    ((name, question),) = draft.spec["questions"].items()
    options = question.get("criteria")
    kind = f"a {question['type']} of {counted(len(options), 'option')}" if options else "yes or no"
    lines = [
        f"wrote {draft.file}: {name}, {kind}, with {question['gold']} as gold",
        engine_line(draft, project),
        *(f"note: {note}" for note in draft.notes),
        f"edit its instructions{' and describe each option' if options else ''} to get better answers",
        f"next: {shlex.join(['hunch', 'test', str(draft.file)])}",
    ]
    click.echo(as_json(draft) if json else printable("\n".join(lines)))
