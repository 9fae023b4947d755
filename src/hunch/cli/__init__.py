"""The `hunch` command: one module for each subcommand, imported only when it is used."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from itertools import pairwise
from typing import NoReturn

import click

from hunch import __version__
from hunch.errors import HunchError

# In the order of the help page. Each is `command` in the module of the same name.
COMMANDS = {
    "ask": "Ask one question about every row of a file.",
    "init": "Start a project from a recipe or from a labelled file.",
    "lint": "Check specs and their sources without asking anything.",
    "compile": "Show what a run would send and cost.",
    "run": "Answer every row and write the tables.",
    "show": "Look at a table, or at one row's answers in full.",
    "export": "Write a table to a CSV, xlsx, JSONL or Parquet file.",
    "test": "Measure how often the answers are right, and run the spec's checks.",
    "tune": "Find the `act` that automates most within an error limit.",
    "diff": "Show which answers an edit flips, and whether that is better.",
    "review": "Give verdicts on disputed and sampled answers; they become gold.",
    "compare": "Compare engines or specs on accuracy, cost and speed.",
    "suggest": "Have a chat model rewrite a question, and keep what is measurably better.",
    "distill": "Learn a free local model from answers and gold.",
    "docs": "Write one offline page that describes a project and its evidence.",
    "serve": "Answer over HTTP, and serve the review and runs pages.",
    "hook": "Guard a coding agent's shell commands.",
    "store": "See, prune, export and import what the store holds.",
    "plugins": "List the engines, built in and installed.",
}
_FLAGS_FOR_NAMES = ("--node", "--target", "--question", "--reviewer", "--against", "--source", "--by", "--id")


def examples(lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines.splitlines())


json_option = click.option("--json", is_flag=True, help="Print the report as JSON.")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"hunch.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nStart here:\n  hunch init tickets\n  hunch run tickets",
)
@click.version_option(__version__, message="hunch %(version)s")
@click.pass_context
def hunch(ctx: click.Context) -> None:
    """Ask typed questions about rows, and know how often the answers are right."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def _command_first(arguments: list[str]) -> list[str]:
    """Flags may stand before the command. A name that is a flag's value is not taken for it."""
    if arguments and arguments[0].startswith("--") and arguments[0] not in ("--help", "--version"):
        for at, (before, word) in enumerate(pairwise(arguments), 1):
            if word in COMMANDS and before not in _FLAGS_FOR_NAMES:
                return [word, *arguments[:at], *arguments[at + 1 :]]
    return arguments


def invoke(arguments: list[str]) -> int:
    """Run a command and return its exit code."""
    try:
        with hunch.make_context("hunch", _command_first(arguments)) as ctx:
            hunch.invoke(ctx)
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except HunchError as error:
        return _stopped(str(error), error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        return _stopped("interrupted; every answer that was paid for is saved", 130)
    except BrokenPipeError:
        # The reader, such as `head`, has what it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _stopped(f"{error.filename or 'error'}: {error.strerror or error}", 1)
    return 0


def _stopped(message: str, exit_code: int) -> int:
    from hunch.report.text import printable

    here = os.getcwd() + os.sep  # noqa: PTH109
    click.echo(printable(message.replace(here, "") if len(here) > 2 else message), err=True)
    return exit_code


def serve_main() -> NoReturn:
    """`hunch-server` is `hunch serve`."""
    sys.exit(invoke(["serve", *sys.argv[1:]]))


def main() -> NoReturn:
    # Batches are large and hold no cycles, so frequent collections would only cost time.
    gc.set_threshold(100_000)
    # Idle BLAS threads spin by default, on the cores that a local model needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    code = invoke(sys.argv[1:])
    # Spares the last collections, which take a tenth of a short command.
    gc.freeze()
    sys.exit(code)
