"""What `test` writes: results, receipts, mistakes, JUnit XML and GitHub's summary."""

import csv
import json
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

import hunch
from hunch.evaluate.test.files import read_results
from hunch.evaluate.test.results import json_schema
from tests.evaluate.scripted import project
from tests.workspace import URGENT

ROWS = [(0.9, "yes", "a"), ("0.8 sam@example.com", "no", "a"), (0.3, "yes", "b"), (0.1, "no", "b")]


def test_the_results_file_is_the_json_report_and_follows_the_shipped_schema(work, jev):
    question = URGENT | {"act": 0.8, "baseline": "group == 'a'"}
    project(work, jev, ROWS, question, {"min_auroc": 0.5}, metrics={"m": {"rule": "q == 'yes'", "by": "q"}})
    printed = work.hunch("test", "triage.yml", "--json", "--by", "group").json
    file = work.path / ".hunch/target/triage.json"
    schema = json.loads((files("hunch") / "schemas/results.schema.json").read_text())
    assert schema == json_schema(), "run scripts/write_results_schema.py"
    jsonschema.validate(printed, schema)
    assert json.loads(file.read_text()) == printed
    assert read_results(file).assessment == "passed"
    assert "example.com" not in file.read_text()


def test_results_are_named_after_the_path_the_model_and_the_target(work, jev):
    project(work, jev, ROWS, targets={"dev": {"sample": 2}})
    work.hunch("test", ".", "--target", "dev")
    work.spec(file="specs/c.v1.yml", source="../rows.csv")
    work.hunch("test", "specs/c.v1.yml", "--model", "jev-1.14.0")
    target = work.path / ".hunch/target"
    found = {path.relative_to(target).as_posix() for path in target.rglob("*.json")}
    assert found == {f"{work.path.name}@dev.json", "specs/c.v1__jev_1_14_0.json"}
    assert "receipt" in work.hunch("test", ".", "--target", "dev", "--receipt", code=1).err


@pytest.mark.parametrize(("path", "receipt"), [("triage.yml", "triage.results.json"), (".", "results.json")])
def test_a_receipt_is_the_same_on_the_same_answers(work, jev, path, receipt):
    project(work, jev, ROWS)
    work.hunch("test", path, "--receipt")
    first = (work.path / receipt).read_bytes()
    work.hunch("test", path, "--receipt")
    assert (work.path / receipt).read_bytes() == first
    assert not {"at", "cost", "git_sha", "target"} & json.loads(first).keys()


def test_mistakes_and_slices_show_only_redacted_text(work, jev):
    project(work, jev, ROWS, redact=["emails"])
    shown = work.hunch("test", "triage.yml", "--mistakes", "wrong.csv", "--by", "text", "--verbose").out
    rows = list(csv.DictReader((work.path / "wrong.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["gold"], row["text"]) for row in rows] == [
        ("1", "no", "0.8 [EMAIL] #1"),
        ("2", "yes", "0.3 #2"),
    ]
    assert "example.com" not in shown


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--mistakes", "rows.csv"], "inputs"),
        (["--junit", "rows.csv"], "inputs"),
        (["--junit", "triage.yml"], "must end in .xml"),
        (["--mistakes", "wrong.doc"], "format"),
        (["--mistakes", "triage.yml"], "format"),
        (["--mistakes", "absent/wrong.csv"], "cannot be written"),
        (["--by", "gruop"], "did you mean 'group'"),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_asked(work, jev, flags, message):
    project(work, jev, ROWS)
    assert message in work.hunch("test", "triage.yml", *flags, code=1).err
    assert jev.received == 0
    assert {"rows.csv", "triage.yml"} <= {path.name for path in work.path.iterdir()}


def test_junit_and_the_github_summary_keep_names_as_text(work, jev, monkeypatch):
    example = {"name": "<b>|\x1b", "row": {"text": "0.9"}, "expect": {"q": "no"}, "severity": "warn"}
    project(work, jev, ROWS, checks={"min_accuracy": 0.9, "min_auroc": 0.5}, examples=[example])
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(work.write("summary.md", "earlier\n")))
    work.hunch("test", "triage.yml", "--junit", "out/report.xml", code=1)
    suite = ElementTree.parse(work.path / "out/report.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    summary = (work.path / "summary.md").read_text("utf-8")
    assert summary.startswith("earlier\n### hunch test triage.yml: FAILED")
    assert r"WARN \<b\>\|" in summary


def test_the_python_report_renders_in_a_notebook(work, jev):
    report = hunch.test(project(work, jev, ROWS, checks={"min_accuracy": 0.9}))
    assert report.to_dict()["passed"] is report.passed is False
    assert "50.0% &lt; 90%" in report._repr_html_()
    assert "FAIL min_accuracy" in str(report)


def test_docs_show_the_results_that_hunch_ai_left(work):
    saved = Path(__file__).with_name("saved")
    work.write("triage.yml", (saved / "hunch-ai-0.3.1.yml").read_text(encoding="utf-8"))
    work.write(
        ".hunch/target/triage.json", (saved / "hunch-ai-0.3.1.results.json").read_text(encoding="utf-8")
    )
    assert "1 failing" in work.hunch("docs", "triage.yml").out
    assert "58.3%" in (work.path / ".hunch/target/triage.html").read_text(encoding="utf-8")
