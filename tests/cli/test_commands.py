"""What every command shares, and the ones that read a finished table."""

import csv
import io
import subprocess
import sys

import pytest

import hunch
from hunch.cli import COMMANDS
from hunch.rows import open_file
from tests.workspace import TEAM


@pytest.fixture
def ran(work, jev):
    jev.answer = lambda state, question: [0.75, 0.25]
    work.rows(["=1+1", "bell\x07 and \x1b[31mred", *map(str, range(28))])
    work.spec(questions={"team": TEAM})
    work.hunch("run", "triage.yml")
    return work


def test_version(work):
    assert work.hunch("--version").out == f"hunch {hunch.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(work, command):
    assert f"  {command} " in work.hunch().out
    assert "Example" in work.hunch(command, "--help").out


@pytest.mark.parametrize("arguments", [["--help"], ["lint", "triage.yml"], ["run", "triage.yml"]])
def test_quick_commands_import_nothing_heavy(ran, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hunch", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert not imported & {"aiohttp", "numpy", "onnxruntime", "polars", "psycopg", "ray", "scipy"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.yml"], "missing.yml"),
        (["run", ".", "--node", "trage"], "did you mean 'triage'"),
        (["show", ".", "--id", "99"], "no row"),
        (["show", ".", "--model", "jev-1.14.0"], "`hunch run` writes it"),
        (["export", ".", "rows.csv"], "inputs"),
        (["export", ".", "no/such/folder/out.doc"], "out.doc"),
    ],
)
def test_a_mistake_gets_one_line(ran, arguments, message):
    [line] = ran.hunch(*arguments, code=1).err.splitlines()
    assert message in line


def test_a_pipe_that_closes_early_is_no_error(ran):
    process = ran.start("export", "triage.yml", "-")
    process.stdout.close()
    with process.stderr:
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_show_needs_no_source_and_escapes_control_characters(ran):
    (ran.path / "rows.csv").unlink()
    shown = ran.hunch("show", "triage.yml").out
    assert "10 more" in shown
    assert not set(shown + ran.hunch("show", "triage.yml", "--id", 2).out) & set("\x07\x1b")


def test_show_tells_one_rows_story(ran):
    story = ran.hunch("show", "triage.yml", "--id", 1, "--json").json["answers"]["team"]
    assert (story["state"], story["question"]) == ({"text": "=1+1"}, TEAM)
    assert story["probabilities"] == {"billing": 0.75, "tech": 0.25}
    assert (story["model"], story["cost"] > 0) == ("jev-1.13.0", True)


def test_a_table_from_an_older_spec_is_flagged_and_not_exported(ran):
    ran.spec()
    assert "the spec has changed" in ran.hunch("show", "triage.yml").out
    assert "has changed" in ran.hunch("export", "triage.yml", code=1).err


def test_an_exported_formula_stays_text(ran):
    first = next(csv.DictReader(io.StringIO(ran.hunch("export", "triage.yml", "-").out)))
    assert first["text"].startswith("'")


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_export_reads_back_as_the_same_rows(ran, extension):
    ran.hunch("export", "triage.yml", f"out.{extension}")
    [rows] = open_file(ran.path / f"out.{extension}").batches()
    for column in ("id", "text", "team"):
        assert list(rows.columns[column]) == [row[column] for row in ran.table()]
