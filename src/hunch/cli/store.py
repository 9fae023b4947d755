import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from hunch.cli import examples, json_option
from hunch.cli.common import Flags
from hunch.errors import UsageError
from hunch.report.store import copied_lines, forgotten_lines, pruning_lines, status_lines
from hunch.runner.forgetting import Forgetting, Forgotten
from hunch.runner.pruning import questions_asked
from hunch.store import Store, care, copying, open_store

_PATH = click.Path(exists=True, path_type=Path)
_path = click.argument("path", type=_PATH, default=".")
_target = click.option("--target", metavar="NAME", envvar="HUNCH_TARGET", help="Use this target's store.")
_yes = click.option("--yes", is_flag=True, help="Delete without asking.")


@click.group("store", epilog=examples("hunch store status\nhunch store prune --older-than 90"))
def command() -> None:
    """See, prune, export and import what the store holds.

    PATH is a spec or a folder that uses the store; by default, the working folder.
    """


@command.command(epilog=examples("hunch store status --days 7"))
@_path
@click.option("--days", type=click.IntRange(1, 100_000), metavar="N", help="Only the last N days' spend.")
@_target
@json_option
def status(path: Path, days: int | None, target: str | None, json: bool) -> None:
    """Show the store's size and contents, and the spend by day, judgment and engine.

    The spend is that of every command and `judge` call that used the store.
    """
    flags = Flags(path, {"target": target}, json)
    report = care.status(_existing_store(flags), days)
    flags.report(report, status_lines(report))


@command.command(epilog=examples("hunch store prune --only traffic --older-than 7 --yes"))
@_path
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(0, 100_000),
    default=30,
    show_default=True,
    metavar="DAYS",
    help="Keep all that is newer than this.",
)
@click.option("--only", type=click.Choice(["traffic", "answers"]), help="Prune one of the two.")
@_yes
@_target
@json_option
def prune(path: Path, days: int, only: str | None, yes: bool, target: str | None, json: bool) -> None:
    """Delete old traffic and unused answers, after showing what would go.

    Answers are unused when no spec in the repository asks their question, no table holds an answer to it,
    and it has had no new answer for DAYS days.
    """
    flags = Flags(path, {"target": target}, json)
    store = _existing_store(flags)
    asked = None if only == "traffic" else questions_asked(store, _folder(path))
    plan = care.plan_pruning(store, days, traffic=only != "answers", asked=asked)
    _show_then_delete(flags, plan, pruning_lines(plan), lambda: care.prune(store, plan), yes)


@command.command(epilog=examples("hunch store forget triage.yml --match customer=c_204 --yes"))
@click.argument("path", type=_PATH)
@click.option("--id", "ids", multiple=True, metavar="KEY", help="The row with this key. Can be repeated.")
@click.option(
    "--match", multiple=True, metavar="COLUMN=VALUE", help="Every row with this value. Can be repeated."
)
@click.option("--source", metavar="FILE", help="Look the rows up here in place of the spec's source.")
@_yes
@_target
@json_option
def forget(
    path: Path,
    ids: tuple[str, ...],
    match: tuple[str, ...],
    source: str | None,
    yes: bool,
    target: str | None,
    json: bool,
) -> None:
    """Erase all that the store keeps about some rows, after showing what would go.

    That is their answers, embeddings, table rows and logged traffic. Sources and reviews files are yours,
    and are not changed. Run this before you remove the rows from the source.
    """
    matches: dict[str, set[str]] = {}
    for column, _, value in (each.partition("=") for each in match):
        if not column or not value:
            raise UsageError("--match takes a column and a value, as in --match customer=c_204")
        matches.setdefault(column, set()).add(value)
    if not (ids or matches) or "" in ids:
        raise UsageError("say which rows to forget, with --id KEY or --match COLUMN=VALUE")
    flags = Flags(path, {"target": target, "source": source}, json)
    setup = flags.setup()
    copying.refuse_unless_store(setup.store)
    forgetting = Forgetting(setup, ids, matches)
    found = forgetting.report()
    _show_then_delete(flags, found, forgotten_lines(found), forgetting.erase, yes)


@command.command(epilog=examples("hunch store export answers.sqlite"))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_path
@_target
@json_option
def export(file: Path, path: Path, target: str | None, json: bool) -> None:
    """Write the answers to one file, for a CI cache. It holds no row's text."""
    flags = Flags(path, {"target": target}, json)
    copied = copying.export_answers(_existing_store(flags), file)
    flags.report(copied, copied_lines(copied))


@command.command("import", epilog=examples("hunch store import answers.sqlite"))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_path
@_target
@json_option
def import_(file: Path, path: Path, target: str | None, json: bool) -> None:
    """Add the answers of an export, or of another store's file. Those already here stay as they are."""
    flags = Flags(path, {"target": target}, json)
    copied = copying.import_answers(_store(flags), file)
    flags.report(copied, copied_lines(copied))


@command.command(epilog=examples("hunch store copy .hunch/store.sqlite postgresql://hunch@db/hunch"))
@click.argument("source")
@click.argument("destination")
@_path
@json_option
def copy(source: str, destination: str, path: Path, json: bool) -> None:
    """Copy answers, tables, runs, spend and traffic from one store to another.

    Each store is a file or a postgresql:// URL. The source is left as it is, and copying again adds only
    what is new. Run it in the project, or give its folder as PATH.
    """
    if not source or not destination:
        raise UsageError("SOURCE and DESTINATION must each be a file or a postgresql:// URL")
    folder = _folder(path)
    copied = copying.copy_store(open_store(folder, source), open_store(folder, destination), folder)
    Flags(path, {}, json).report(copied, copied_lines(copied))


def _folder(path: Path) -> Path:
    return (path if path.is_dir() else path.parent).resolve()


def _store(flags: Flags) -> Store:
    """Only a target needs the specs, so that the commands also work from a repository's root."""
    return flags.setup().store if flags.options.target else open_store(_folder(flags.path))


def _existing_store(flags: Flags) -> Store:
    store = _store(flags)
    if not store.database.exists():
        raise UsageError(
            f"there is no store at {store.name}; give a spec or folder that has been run as PATH"
        )
    return store


def _show_then_delete(
    flags: Flags,
    report: care.Pruning | Forgotten,
    lines: Iterable[str],
    delete: Callable[[], None],
    yes: bool,
) -> None:
    if not flags.json:
        flags.report(report, lines)
    asks = report.has_any and not flags.json and sys.stdin.isatty()
    if yes or (asks and click.confirm("Delete these?")):
        delete()
        report.deleted = True
    outcome = "Deleted." if report.deleted else "Nothing was deleted; --yes deletes them."
    flags.report(report, [outcome] if report.has_any else [])
