"""The store's place and tables, and the files that people and programs read."""

import csv
import datetime as dt
import io
import json
import re
import subprocess
from importlib.resources import files

import jsonschema
import polars as pl
import pytest

import hunch
from hunch.rows import open_file
from hunch.rows.export import write_rows
from tests.evaluate.scripted import judgment_result, project, question_result, review
from tests.evaluate.test_diff import commit
from tests.workspace import TEAM, TOPICS, URGENT

ROWS = [(0.9, "yes"), (0.8, "no"), (0.3, "yes"), (0.1, "no")]
LOCAL_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"


def columns(work, table):
    return {column["name"]: column["type"] for column in work.sql(f"PRAGMA table_info({table})")}


def is_now(text):
    return abs(dt.datetime.fromisoformat(text) - dt.datetime.now(dt.UTC)) < dt.timedelta(minutes=5)


def read(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("git", "existing", "variable", "found"),
    [
        (None, None, None, "a/b/.hunch/store.sqlite"),
        (".", None, None, ".hunch/store.sqlite"),
        (".", "a", None, "a/.hunch/store.sqlite"),
        (".", "a", "own.sqlite", "own.sqlite"),
    ],
)
def test_the_store_is_the_named_one_the_nearest_or_a_new_one(
    work, jev, monkeypatch, git, existing, variable, found
):
    work.rows(1, "a/b/rows.csv")
    if existing:
        work.hunch("run", work.spec("first", f"{existing}/first.yml", source="b/rows.csv"))
    if git:
        (work.path / git / ".git").mkdir()
    if variable:
        monkeypatch.setenv("HUNCH_STORE", variable)
    work.hunch("run", work.spec(file="a/b/triage.yml"))
    assert len(work.sql("SELECT * FROM triage", found)) == 1
    assert work.sql("PRAGMA journal_mode", found) == [{"journal_mode": "wal"}]


def test_a_table_with_every_kind_of_column_has_them_in_order_and_typed(work, jev):
    jev.answer = lambda state, question: 0.87 if question["type"] == "noul" else [0.93, 0.07]
    work.rows([{"id": 1, "text": "x", "plan": "a"}])
    work.spec(weights={"by": "plan", "population": {"a": 1}}, questions={"team": TEAM})
    urgent = URGENT | {"act": 0.5, "escalate": {"model": "jev-1.16.0"}}
    keys = {"source": "ref(triage)", "where": "team == 'billing'", "chain": True}
    work.spec("below", questions={"topics": TOPICS, "urgent": urgent}, **keys)
    work.hunch("run", ".")
    assert list(columns(work, "triage")) == [
        "id",
        "text",
        "plan",
        "_w",
        "_path_p",
        "team",
        "team_p",
        "_hunch_run_id",
        "team_key",
    ]
    found = columns(work, "below")
    assert " ".join(found).endswith(
        "topics__refund topics__refund_p topics__refund_pyes topics__login topics__login_p topics__login_pyes "
        "urgent urgent_p urgent_pyes urgent_route urgent_by topics "
        "_hunch_run_id topics__refund_key topics__login_key urgent_key"
    )
    assert found == {name: "REAL" if name.endswith(("_p", "_pyes", "_w")) else "TEXT" for name in found}
    [row] = work.table("below")
    assert [row[name] for name in ("team", "_w", "_path_p", "urgent_p", "urgent_pyes")] == [
        "billing",
        1,
        0.93,
        0.809,
        0.87,
    ]


def test_a_unions_table_has_no_run_id_or_keys(work, jev):
    work.rows(2)
    for name, where in (("left", "id == 2"), ("right", "id == 1")):
        work.spec(name, where=where)
    work.spec("both", union=["left", "right"], question="urgent")
    work.hunch("run", ".")
    assert [row["_branch"] for row in work.table("both")] == ["right", "left"]
    assert not {"_hunch_run_id", "urgent_key"} & columns(work, "both").keys()


def test_a_run_is_recorded_with_its_commit_counts_and_times(work, jev):
    project(work, jev, ROWS)
    commit()
    head = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True).stdout
    work.hunch("run", "triage.yml")
    [run] = work.sql("SELECT * FROM _hunch_runs")
    assert (
        " ".join(run)
        == "run_id judgment spec_hash git_sha model rows asked cost status started_at finished_at"
    )
    assert re.fullmatch(run["started_at"] + "-[0-9a-f]{6}", run["run_id"]) and re.fullmatch(
        LOCAL_TIME, run["finished_at"]
    )
    assert [run[name] for name in ("model", "rows", "asked", "status")] == ["jev-1.13.0", 4, 4, "complete"]
    assert run["cost"] == pytest.approx(jev.billed_cost)
    assert 7 <= len(run["git_sha"]) < 40 and head.startswith(run["git_sha"])
    results = work.hunch("test", "triage.yml", "--json").json
    assert (results["git_sha"], results["judgments"]["triage"]["spec_hash"]) == (
        run["git_sha"],
        run["spec_hash"],
    )


def test_a_failed_run_is_recorded_with_a_short_cause(work, jev):
    project(work, jev, ROWS)
    jev.fault = lambda number, body: (
        402,
        {"detail": {"error_type": "billing_error", "message": "Pay. " * 200}},
    )
    work.hunch("run", "triage.yml", code=1)
    [run] = work.sql("SELECT * FROM _hunch_runs")
    assert (run["rows"], run["asked"], run["cost"], run["git_sha"]) == (0, 0, 0, "")
    assert run["status"].startswith("failed") and len(run["status"]) <= 200


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({"description": "Routes tickets"}, 0),
        ({"exposures": [{"name": "pager"}]}, 0),
        ({"targets": {"dev": {"sample": 1}}}, 0),
        ({"source": "other.csv"}, 0),
        ({"tests": {"urgent": {"min_accuracy": 0.5}}}, 1),
        ({"questions": {"urgent": URGENT | {"act": 0.9}}}, 1),
    ],
)
def test_freeze_minds_only_edits_that_change_the_specs_hash(work, jev, edit, code):
    work.rows(1)
    work.rows(2, "other.csv")
    work.hunch("run", work.spec(on_change="freeze"))
    assert (
        "--allow-change" in work.hunch("run", work.spec(on_change="freeze", **edit), code=code).err
    ) == bool(code)


def test_traffic_keeps_whole_rows_with_plain_line_ends_and_utc_times(work, jev):
    hunch.judge(work.spec(clip={"text": 2}), text="one\r\ntwo", unsent="kept", log=True)
    [row] = work.sql("SELECT * FROM traffic")
    assert " ".join(row) == "judgment rhash row n first_at last_at"
    assert json.loads(row["row"]) == {"text": "one\ntwo", "unsent": "kept"}
    assert row["first_at"][10] == " " and is_now(row["first_at"] + "Z")


def test_a_verdict_is_one_plain_line_in_the_file_that_the_spec_names(work, jev, monkeypatch):
    work.rows(["Charged twice"], "specs/rows.csv")
    work.spec(file="specs/triage.yml", reviews="labels/mine.csv")
    monkeypatch.setattr("sys.stdin", io.StringIO("a\n"))
    work.hunch("review", "specs", "--reviewer", "sam")
    header, line, end = (work.path / "specs/labels/mine.csv").read_bytes().decode().split("\n")
    assert (header, end) == ("qid,row_id,state_hash,verdict,label,reviewer,at,kind", "")
    at = re.fullmatch(rf"urgent,1,b5d8156350306bd2,ambiguous,,sam,({LOCAL_TIME}\+00:00),audit", line)[1]
    assert is_now(at)


def test_the_last_verdict_stands_whatever_its_word_and_only_an_audit_is_a_spot_check(work, jev):
    project(work, jev, ROWS)
    review(work, ROWS, [(1, "no", "disputed"), (1, "yes|no", "imported"), (2, "no", ""), (3, "no", "audit")])
    file = work.path / "triage.reviews.csv"
    file.write_text(file.read_text().replace("labeled", "checked"))
    result = question_result(work)
    assert (result["mistakes"]["total"], result["spot_checks"], result["gold"]["review"]) == (0, 1, 3)


@pytest.mark.parametrize(
    ("extension", "flags"),
    [("csv", ["--stratified"]), ("tsv", []), ("jsonl", []), ("parquet", ["--stratified"])],
)
def test_a_queue_filled_in_elsewhere_gives_the_estimate_that_typing_does(
    work, jev, monkeypatch, extension, flags
):
    project(work, jev, [(round(0.5 + n / 60, 2), "") for n in range(30)])
    queue = work.path / f"queue.{extension}"
    work.hunch("review", "triage.yml", "--audit", 8, "--export", queue, *flags)
    cells = next(open_file(queue).batches()).columns | {"verdict": ["no", "no", *["yes"] * 6]}
    write_rows(queue, list(cells), [list(zip(*cells.values()))[::-1]])
    work.hunch("review", "triage.yml", "--import", queue)
    imported = question_result(work)["accuracy"]
    (work.path / "triage.reviews.csv").unlink()
    monkeypatch.setattr("sys.stdin", io.StringIO("no\nno\n" + "yes\n" * 6))
    work.hunch("review", "triage.yml", "--audit", 8, *flags)
    assert (imported["basis"], imported) == ("estimate", question_result(work)["accuracy"])


def test_an_import_takes_every_kind_of_verdict_and_asks_nothing(work, jev):
    project(work, jev, [(0.9, "tech"), (0.8, "tech"), (0.7, "tech")], TEAM)
    work.hunch("review", "triage.yml", "--export", "queue.csv")
    typed = ["Needs context", "ambiguous", "tech | BILLING"]
    rows = [row | {"verdict": verdict} for row, verdict in zip(read(work.path / "queue.csv"), typed)]
    work.rows(rows, "queue.csv")
    work.hunch("review", "triage.yml", "--import", "queue.csv", "--reviewer", "kim", "--max-cost", 0)
    saved = read(work.path / "triage.reviews.csv")
    assert [(line["verdict"], line["reviewer"]) for line in saved] == [
        ("needs_context", "kim"),
        ("ambiguous", "kim"),
        ("both_ok", "kim"),
    ]
    result = question_result(work)
    assert (result["gold"]["excluded"], result["mistakes"]["total"]) == (2, 0)


def test_a_corrected_import_replaces_its_verdict_and_a_state_column_named_verdict_is_kept_apart(work, jev):
    work.rows([{"id": 1, "verdict": "guilty"}])
    work.hunch("review", work.spec(state=["verdict"]), "--export", "queue.csv")
    [row] = read(work.path / "queue.csv")
    assert (row["row.verdict"], row["verdict"]) == ("guilty", "")
    for typed in ("TRUE", "0"):
        shown = work.hunch(
            "review", "triage.yml", "--import", work.rows([row | {"verdict": typed}], "queue.csv")
        ).out
    assert "1 replaced" in shown
    assert [line["label"] for line in read(work.path / "triage.reviews.csv")] == ["yes", "no"]
    work.rows([row | {"verdict": "yes", "card": ""}], "queue.csv")
    assert "line 2" in work.hunch("review", "triage.yml", "--import", "queue.csv", code=1).err


def test_results_are_indented_unescaped_and_dated_in_utc(work, jev):
    project(
        work, jev, [(0.9, "café"), (0.2, "café"), (0.3, "café")], TEAM | {"criteria": {"café": "", "thé": ""}}
    )
    work.hunch("test", "triage.yml")
    text = (work.path / ".hunch/target/triage.json").read_text("utf-8")
    results = json.loads(text)
    assert text == json.dumps(results, indent=1, ensure_ascii=False) + "\n"
    assert [results[key] for key in ("version", "command", "git_sha", "sample", "target")] == [
        2,
        "test",
        None,
        None,
        None,
    ]
    assert is_now(results["at"]) and results["cost"] == pytest.approx(jev.billed_cost, abs=1e-6)
    question = results["judgments"]["triage"]["questions"]["q"]
    assert (question["accuracy"]["value"], question["checks"]) == (0.3333, [])


def test_results_of_a_spec_outside_the_stores_project_take_its_stem(work, jev, monkeypatch):
    monkeypatch.setenv("HUNCH_STORE", "elsewhere/cache/store.sqlite")
    work.rows(1, "deep/rows.csv")
    work.hunch("test", work.spec(file="deep/triage.yml"))
    assert (work.path / "elsewhere/cache/target/triage.json").exists()


@pytest.mark.parametrize(
    ("gold", "checks", "assessment", "status"),
    [
        ("no", {"min_accuracy": 0.5}, "failed", "failing"),
        ("no", {"min_accuracy": 0.5, "severity": "warn"}, "warning", "warning"),
        ("yes", {"min_accuracy": 0.5}, "passed", "ok"),
        ("yes", None, "measured", "measured"),
        ("", None, "no_gold", "no gold"),
    ],
)
def test_a_project_is_assessed_by_its_gravest_judgment(work, jev, gold, checks, assessment, status):
    project(work, jev, [(0.9, gold)], checks=checks)
    assert judgment_result(work, code=None)["assessment"] == assessment
    assert list(work.hunch("docs", "triage.yml", "--json").json["statuses"]) == [status]
    work.spec("plain")
    results = work.hunch("test", ".", "--json", code=int(assessment == "failed")).json
    assert (results["assessment"], results["passed"]) == (assessment, assessment != "failed")


def test_the_manifest_follows_its_schema_and_keeps_multis_whole(work):
    work.rows(1, "specs/rows.csv")
    work.spec(file="specs/triage.yml", questions={"topics": TOPICS})
    work.spec("below", "specs/b.yml", source="ref(triage)")
    manifest = json.loads((work.path / work.hunch("docs", "specs", "--json").json["manifest"]).read_text())
    jsonschema.validate(manifest, json.loads((files("hunch") / "schemas/manifest.schema.json").read_text()))
    judgments = manifest.pop("judgments")
    assert manifest == {"version": 1, "git_sha": None, "project": "specs", "target": None}
    assert (judgments["triage"]["questions"], judgments["below"]["upstream"]) == (
        {"topics": TOPICS},
        ["triage"],
    )


def test_a_float32_is_the_same_text_in_a_parquet_file_and_in_its_frame(work, jev):
    frame = pl.DataFrame({"id": [1], "text": pl.Series([0.1], dtype=pl.Float32)})
    frame.write_parquet("rows.parquet")
    work.hunch("run", work.spec(source="rows.parquet"))
    for given in (frame, frame.to_pandas(), frame.to_arrow(), [{"text": frame["text"].to_numpy()[0]}]):
        hunch.judge_many("triage.yml", given)
    assert [request["state"] for request in jev.requests] == [{"text": "0.1"}]
