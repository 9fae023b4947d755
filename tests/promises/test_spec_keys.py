"""What a spec's keys do to a whole command."""

import datetime as dt
import json

import polars as pl
import pytest

import hunch
from tests.evaluate.scripted import judgment_result, project, question_result
from tests.workspace import LEVEL, TEAM, TOPICS, URGENT

ROWS = [(0.9, "yes"), (0.8, "no"), (0.3, "yes"), (0.1, "no")]
NEXT = {"next": {"model": "jev-1.14.0"}}


def models(jev):
    return sorted({request["model"] for request in jev.requests})


def test_a_targets_model_spares_other_judgments_and_escalation_but_renames_every_table(work, jev):
    project(work, jev, ROWS, URGENT | {"act": 0.85, "escalate": {"model": "jev-1.16.0"}}, targets=NEXT)
    work.spec("below", source="ref(triage)", questions={"team": TEAM})
    work.hunch("run", ".", "--target", "next")
    asked = {(request["model"], name) for request in jev.requests for name in request["questions"]}
    assert asked == {("jev-1.14.0", "q"), ("jev-1.16.0", "q"), ("jev-1.13.0", "team")}
    assert {run["judgment"] for run in work.sql("SELECT * FROM _hunch_runs")} == {"triage@next", "below@next"}
    assert "jev-1.14.0" in work.hunch("show", "triage.yml", "--target", "next").out
    assert len(hunch.results(".", target="next")) == 4
    work.hunch("show", "triage.yml", code=1)


def test_a_target_that_keeps_the_engine_keeps_the_table(work, jev):
    project(work, jev, ROWS, targets={"ci": {"model": "jev-1.13.0", "max_cost": 1}})
    work.hunch("run", "triage.yml", "--target", "ci")
    assert len(work.table()) == 4


@pytest.mark.parametrize(
    ("store", "found"), [("dev/s.db", "specs/dev/s.db"), ("~/dev/s.db", "home/dev/s.db")]
)
def test_a_targets_store_starts_at_the_spec_and_beats_the_variable(work, jev, monkeypatch, store, found):
    monkeypatch.setenv("HOME", str(work.path / "home"))
    monkeypatch.setenv("HUNCH_STORE", "outer.db")
    work.rows(2, "specs/rows.csv")
    work.spec(file="specs/triage.yml", targets={"dev": {"store": store}})
    work.hunch("run", "specs", "--target", "dev")
    assert list(work.path.rglob("*.db")) == [work.path / found]
    assert "2 rows" in work.hunch("show", "specs", "--target", "dev").out


@pytest.mark.parametrize(
    ("in_target", "variable", "flags", "asked"),
    [(1, "0", [], 0), (0, "1", [], 0), (1, "1", ["--max-cost", 0], 0), (0, "0", ["--max-cost", 1], 4)],
)
def test_the_lower_of_a_targets_cap_and_the_variable_holds_unless_a_flag_is_given(
    work, jev, monkeypatch, in_target, variable, flags, asked
):
    project(work, jev, ROWS, targets={"ci": {"max_cost": in_target}})
    monkeypatch.setenv("HUNCH_MAX_COST", variable)
    work.hunch("run", "triage.yml", "--target", "ci", *flags, code=0 if asked else 1)
    assert jev.received == asked


def test_model_overrides_a_targets_engine(work, jev):
    project(work, jev, ROWS, targets=NEXT)
    flags = ["--target", "next", "--model", "jev-1.16.0"]
    work.hunch("run", "triage.yml", *flags)
    assert models(jev) == ["jev-1.16.0"]
    assert "4 rows from jev-1.16.0" in work.hunch("show", "triage.yml", *flags).out


@pytest.mark.parametrize("command", [["diff"], ["review", "--list"]], ids=lambda c: c[0])
@pytest.mark.parametrize(
    ("targets", "engines"), [(NEXT, ["jev-1.14.0"]), (None, ["jev-1.13.0", "jev-1.14.0"])]
)
def test_the_old_version_takes_the_target_only_if_it_has_one(work, jev, command, targets, engines):
    project(work, jev, ROWS, targets=NEXT)
    work.spec(file="old.yml", questions={"q": URGENT | {"instructions": "Now?"}}, targets=targets)
    work.hunch(*command, "triage.yml", "--against", "old.yml", "--target", "next")
    assert models(jev) == engines


def test_a_targets_results_and_manifest_are_its_own(work, jev):
    project(work, jev, ROWS, targets={"next": NEXT["next"] | {"sample": 3}})
    results = work.hunch("test", "triage.yml", "--target", "next", "--json").json
    assert (results["target"], results["sample"], results["judgments"]["triage"]["rows"]) == ("next", 3, 3)
    docs = work.hunch("docs", "triage.yml", "--target", "next", "--json").json
    assert list(docs["statuses"]) == ["measured"]
    assert json.loads((work.path / docs["manifest"]).read_text())["target"] == "next"
    assert list(work.hunch("docs", "triage.yml", "--json").json["statuses"]) == ["no results"]


def test_judge_takes_only_the_model_and_store_of_the_default_target(work, jev, monkeypatch):
    work.spec(targets={"next": NEXT["next"] | {"max_cost": 0, "sample": 1}})
    monkeypatch.setenv("HUNCH_TARGET", "next")
    hunch.judge("triage.yml", text="x")
    assert models(jev) == ["jev-1.14.0"]


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ({"state": ["text", "id"]}, {"text": "ab🙂de", "id": "1"}),
        ({"state": "text"}, "ab🙂de"),
        ({"state": "text", "clip": {"text": 3}}, "ab🙂…"),
        ({"state": "text", "clip": {"text": -3}}, "…🙂de"),
        ({"state": "text", "clip": {"text": 5}}, "ab🙂de"),
        ({"state": "text", "clip": {"text": 6}, "redact": ["b.d"]}, "a[REDA…"),
    ],
)
def test_a_state_is_sent_in_order_redacted_and_then_clipped(work, jev, keys, sent):
    work.rows(["ab🙂de"])
    work.hunch("run", work.spec(**keys))
    assert json.dumps(jev.requests[0]["state"]) == json.dumps(sent)


def test_a_judgment_inherits_its_parents_key(work, jev):
    work.rows([{"ticket": "T-7", "id": "x", "text": "a"}, {"ticket": "T-8", "id": "x", "text": "b"}])
    work.spec(key="ticket")
    work.spec("below", source="ref('triage')", questions={"team": TEAM})
    work.hunch("run", ".")
    assert '{"text": "b"}' in work.hunch("show", ".", "--node", "below", "--id", "T-8").out


def test_a_multis_options_inherit_act_and_escalate(work, jev):
    project(work, jev, [(0.6, "")], TOPICS | {"act": 0.9, "escalate": {"model": "jev-1.16.0"}})
    work.hunch("run", "triage.yml")
    assert [work.table()[0][f"q__{option}_route"] for option in TOPICS["criteria"]] == ["review"] * 2
    assert [len(request["questions"]) for request in jev.requests if request["model"] == "jev-1.16.0"] == [2]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        (URGENT, [" YES ", "y", "True", "1"], ["no", "0"]),
        (LEVEL, ["LOW", "0", "0:worded otherwise"], ["2:low", "high"]),
    ],
)
def test_gold_has_several_spellings(work, jev, question, right, wrong):
    project(work, jev, [(0.9, gold) for gold in [*right, *wrong, " "]], question)
    result = question_result(work)
    assert (result["gold"]["rows"], result["mistakes"]["total"]) == (len(right + wrong), len(wrong))


def test_a_check_that_only_warns_exits_0_for_its_whole_entry(work, jev):
    project(work, jev, ROWS, checks={"min_accuracy": 0.9, "min_auroc": 0.9, "severity": "warn"})
    assert [(each["passed"], each["severity"]) for each in question_result(work)["checks"]] == [
        (False, "warn")
    ] * 2


@pytest.mark.parametrize(("limit", "code"), [(0.5, 0), (0.51, 1)])
def test_min_rate_includes_its_limit(work, jev, limit, code):
    project(work, jev, ROWS, metrics={"loud": {"rule": "q == 'yes'"}}, tests={"loud": {"min_rate": limit}})
    assert judgment_result(work, code=code)["metrics"]["loud"]["checks"][0]["value"] == 0.5


def test_an_example_is_not_escalated_and_may_expect_one_option_of_a_multi(work, jev):
    examples = [{"row": {"text": "0.6"}, "expect": {"q__login": "yes"}}]
    project(
        work, jev, [(0.95, "")], TOPICS | {"act": 0.9, "escalate": {"model": "jev-1.16.0"}}, examples=examples
    )
    answer = {"question": "q__login", "expected": "yes", "got": "yes", "p": 0.6, "passed": True}
    assert judgment_result(work)["examples"] == [
        {"name": "example 1", "passed": True, "severity": "error", "answers": [answer]}
    ]
    assert models(jev) == ["jev-1.13.0"]


def test_unions_nest_and_have_metrics(work, jev):
    project(work, jev, ROWS, where="id == 0")
    for name, where in (("second", "id == 1"), ("rest", "id > 1")):
        work.spec(name, where=where, questions={"q": URGENT | {"gold": "gold"}})
    work.spec("inner", union=["triage", "second"], question="q")
    work.spec(
        "outer",
        union=["inner", "rest"],
        question="q",
        metrics={"loud": {"rule": "q == 'yes'", "by": "_branch"}},
    )
    outer = work.hunch("test", ".", "--json").json["judgments"]["outer"]
    assert (outer["model"], outer["rows"], outer["metrics"]["loud"]["rate"]) == (None, 4, 0.5)
    assert outer["questions"]["q"]["accuracy"]["value"] == 0.5


def test_a_parquet_source_serves_as_key_filter_weight_and_gold_and_shares_a_csvs_answers(work, jev):
    project(work, jev, ROWS)
    work.hunch("run", "triage.yml")
    pl.DataFrame(
        {
            "id": [10, 11, 12, 13],
            "text": [f"{p} #{n}" for n, (p, _) in enumerate(ROWS)],
            "gold": [True, False, None, False],
            "plan": pl.Series(["a", "a", "b", "b"], dtype=pl.Categorical),
            "live": [True, True, True, False],
            "day": [dt.date(2024, 1, 2)] * 4,
        }
    ).write_parquet("rows.parquet")
    keys = {
        "where": "live and day >= '2024-01-01' and id < 99",
        "weights": {"by": "plan", "population": {"a": 0.5, "b": 0.5}},
    }
    work.spec(source="rows.parquet", questions={"q": URGENT | {"gold": "gold"}}, **keys)
    result = question_result(work, "--max-cost", 0)
    assert (result["rows"], result["gold"]["rows"], result["mistakes"]["most_confident"][0]["id"]) == (
        3,
        2,
        "11",
    )


@pytest.mark.parametrize(("ids", "cause"), [([1, None], "empty"), ([1, 1], "1")])
def test_a_parquet_sources_bad_keys_are_refused_before_anything_is_paid(work, jev, ids, cause):
    pl.DataFrame({"id": ids, "text": ["a", "b"]}).write_parquet("rows.parquet")
    error = work.hunch("run", work.spec(source="rows.parquet"), code=1).err
    assert ("rows.parquet" in error, cause in error, jev.received) == (True, True, 0)


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([dt.datetime(2024, 1, 2, 3, 4, 5), None]).dt.replace_time_zone("Europe/Paris"),
        pl.Series([1_700_000_000_123_456_789, None]).cast(pl.Datetime("ns")),
        pl.Series([dt.time(3, 4), None]),
        pl.Series([dt.timedelta(hours=3), None]),
        pl.Series([b"text", None]),
        pl.Series([[1.5, float("nan")], None]),
        pl.Series([{"day": dt.date(2024, 1, 2), "raw": b"x"}, None]),
        pl.Series([2**64 - 1, None], dtype=pl.UInt64),
        pl.Series([3.0, None]),
    ],
    ids=lambda values: str(values.dtype).partition("(")[0],
)
def test_a_parquet_file_and_its_frame_share_answers(work, jev, values):
    frame = pl.DataFrame({"id": [1, 2], "text": values})
    frame.write_parquet("rows.parquet")
    work.hunch("run", work.spec(source="rows.parquet"))
    assert [bool(row["text"]) for row in work.table()] == [True, False]
    hunch.judge_many("triage.yml", frame)
    assert jev.received == 2


def test_a_number_that_is_one_levels_place_and_anothers_text_is_pointed_out(work):
    work.rows(1)
    stars = {"type": "score", "instructions": "Stars?", "criteria": ["1", "2", "3"]}
    for expected, warned in ((2, True), ("1:2", False), (3, False)):
        work.spec(
            questions={"stars": stars}, examples=[{"row": {"text": "ok"}, "expect": {"stars": expected}}]
        )
        assert ("read as the level '2:3'" in work.hunch("lint", "triage.yml").err) == warned
