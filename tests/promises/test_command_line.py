"""Flags, exit codes, variables, and what each command prints."""

import csv
import io
import json
import os
import pty
import re
import select
import subprocess

import pytest

from tests.doubles.services import serving
from tests.evaluate.scripted import project, question_result, scripted
from tests.workspace import HUNCH, TEAM, TOPICS, URGENT

ROWS = [(0.95, "yes"), (0.8, "no"), (0.3, "yes"), (0.05, "no")]
ASKING = [["run"], ["test"], ["review", "--list"], ["diff", "--model", "jev-1.14.0"]]


def missing(text, *parts):
    return [part for part in parts if part not in text]


def child(work, **keys):
    return work.spec("below", source="ref(triage)", questions={"team": TEAM}, **keys)


@pytest.fixture
def review(work, monkeypatch):
    def typing(lines, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        return work.hunch("review", "triage.yml", *flags).out

    return typing


def verdicts(work):
    return list(csv.DictReader((work.path / "triage.reviews.csv").read_text("utf-8").splitlines()))


def test_lint_counts_judgments_and_puts_findings_on_stderr(work):
    work.rows(1)
    work.spec()
    assert work.hunch("lint", ".").out == "lint: ok (1 judgment)\n"
    work.spec("below", source="ref(triage)", questions={"team": TEAM | {"gold": "absent"}})
    warned = work.hunch("lint", ".")
    assert warned.out.startswith("lint: ok (2 judgments")
    assert re.match("lint warning: .*below.*absent", warned.err)
    child(work, state=["absent"])
    assert re.match("lint error: .*below.*absent", work.hunch("lint", ".", code=2).err)


@pytest.mark.parametrize(
    "command", [["compile"], ["docs"], ["suggest"], ["distill"], *ASKING], ids=lambda c: c[0]
)
def test_a_lint_error_exits_2_and_a_load_failure_1_before_any_work(work, jev, command):
    project(work, jev, ROWS, URGENT | {"act": 7})
    refused = work.hunch(*command, "triage.yml", code=2)
    assert (refused.out, "lint error:" in refused.err) == ("", True)
    work.write("triage.yml", "- a list")
    work.hunch(*command, "triage.yml", code=1)
    assert (jev.received, (work.path / ".hunch").exists()) == (0, False)


@pytest.mark.parametrize(
    "arguments",
    ["rnu .", "run", "run . --smaple 1", "run . --sample 0", "run . --max-cost -1", "run . --max-cost x"],
)
def test_bad_arguments_exit_2(work, jev, arguments):
    project(work, jev, ROWS)
    refused = work.hunch(*arguments.split(), code=2)
    assert (refused.out, "Usage" in refused.err, jev.received) == ("", True, 0)


def test_flags_may_precede_the_path_and_a_shared_one_is_harmless_elsewhere(work, jev):
    project(work, jev, ROWS)
    for command in ("lint", "compile", "docs"):
        work.hunch(command, "--max-cost", 0, "--verbose", "triage.yml")
    work.hunch("run", "--sample", 2, "triage.yml")
    assert jev.received == 2


@pytest.mark.parametrize("command", ASKING, ids=lambda c: c[0])
def test_the_caps_variable_is_the_default_for_its_flag(work, jev, monkeypatch, command):
    project(work, jev, ROWS)
    monkeypatch.setenv("HUNCH_MAX_COST", "0")
    assert "nothing asked" in work.hunch(*command, "triage.yml", code=1).err
    assert jev.received == 0
    work.hunch(*command, "triage.yml", "--max-cost", 1)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    work.hunch(*command, "triage.yml")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HUNCH_MAX_COST", "lots"),
        ("HUNCH_MAX_COST", "nan"),
        ("HUNCH_MAX_COST", "-1"),
        ("HUNCH_CONCURRENCY", "0"),
    ],
)
def test_an_unreadable_variable_is_named_and_nothing_is_asked(work, jev, monkeypatch, name, value):
    project(work, jev, ROWS)
    monkeypatch.setenv(name, value)
    refused = work.hunch("run", "triage.yml", code=None)
    assert (refused.code in (1, 2), name in refused.err, jev.received) == (True, True, 0)


@pytest.mark.parametrize(("setting", "peak"), [(None, 16), ("3", 3)])
def test_concurrency_bounds_the_requests_in_flight(work, jev, monkeypatch, setting, peak):
    if setting:
        monkeypatch.setenv("HUNCH_CONCURRENCY", setting)
    jev.latency = 0.15
    work.rows(peak * 2)
    work.hunch("run", work.spec())
    assert jev.peak_in_flight == peak


def test_jevs_key_has_a_second_name_that_yields_to_the_first(work, jev, monkeypatch):
    project(work, jev, ROWS)
    monkeypatch.setenv("TYPESAFE_AI_API_KEY", "wrong-key")
    work.hunch("run", "triage.yml", "--sample", 1)
    monkeypatch.setenv("TYPESAFE_AI_API_KEY", jev.key)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    work.hunch("run", "triage.yml")
    assert jev.received == 4


def test_source_starts_at_the_working_folder_and_replaces_every_root(work, jev):
    work.rows(["beside the spec"], "specs/other.csv")
    work.rows(["in the working folder"], "other.csv")
    work.spec(file="specs/triage.yml")
    work.spec("second", "specs/second.yml", questions={"team": TEAM})
    report = work.hunch("run", "specs", "--source", "other.csv", "--json").json
    assert [each["rows"] for each in report["judgments"]] == [1, 1]
    assert {request["state"]["text"] for request in jev.requests} == {"in the working folder"}
    assert "--traffic" in work.hunch("run", "specs", "--source", "other.csv", "--traffic", code=1).err


def test_model_replaces_every_engine_and_names_tables_and_receipts(work, jev):
    project(work, jev, ROWS)
    child(work)
    work.hunch("run", ".", "--model", "jev-1.14.0")
    work.hunch("test", "triage.yml", "--model", "jev-1.14.0", "--receipt")
    assert {request["model"] for request in jev.requests} == {"jev-1.14.0"}
    assert len(work.table("below__jev_1_14_0")) == 4
    assert (work.path / "triage.results__jev_1_14_0.json").exists()


@pytest.mark.parametrize("command", ["review", "suggest", "show"])
def test_some_commands_need_a_node_among_several(work, jev, monkeypatch, command):
    project(work, jev, ROWS)
    child(work)
    with serving("deepseek:deepseek-flash", monkeypatch):
        assert missing(work.hunch(command, ".", code=1).err, "--node", "triage", "below") == []
    assert jev.received == 0


def test_compile_shows_the_request_that_run_sends_and_counts_the_cache(work, jev):
    work.rows(["to a@example.com", "b", "c", "left out"])
    work.spec(redact=["emails"], where="id != 4")
    lines = work.hunch("compile", "triage.yml").out.splitlines()
    assert (jev.received, (work.path / ".hunch").exists()) == (0, False)
    work.hunch("run", "triage.yml")
    assert json.loads("".join(line for line in lines if not line.startswith("#"))) in jev.requests
    assert missing(lines[-1], "4 rows in", "3 answers planned, 0 cached, 3 to ask", "$", "jev-1.13.0") == []
    assert "3 cached, 0 to ask" in work.hunch("compile", "triage.yml").out
    child(work)
    shown = work.hunch("compile", ".", "--node", "below").out
    assert missing(shown, "Team?", "# total") == []


def test_compile_shows_a_chat_models_prompt_without_its_key(work):
    work.rows(["Charged twice"])
    shown = work.hunch("compile", work.spec(model="deepseek:deepseek-flash")).out
    assert missing(shown, "Question: Urgent?", "Charged twice") == []


def test_compile_follows_on_change(work, jev):
    work.rows(2)
    work.hunch("run", work.spec(on_change="freeze"))
    work.rows(3)
    reworded = {"urgent": URGENT | {"instructions": "Now?"}}
    assert "--allow-change" in work.hunch("compile", work.spec(on_change="freeze", questions=reworded)).out
    assert " 1 to ask" in work.hunch("compile", work.spec(on_change="new_rows_only", questions=reworded)).out


def test_run_reports_on_stdout_and_shows_progress_on_stderr(work, jev):
    project(work, jev, ROWS, URGENT | {"act": 0.9})
    child(work, where="q == 'yes'")
    done = work.hunch("run", ".")
    run_id = work.table()[0]["_hunch_run_id"]
    parts = [
        "4 rows in",
        "0 cached, 4 asked",
        "yes 2, no 2",
        "2 below act=0.9",
        "kept 2",
        "total: 0 cached, 6 asked",
    ]
    assert missing(done.out, *parts, f"{jev.billed_tokens:,} input", ".hunch/store.sqlite", run_id) == []
    assert missing(done.err, "asking 4 answers in 4 requests (~$", "requests/s") == []
    work.hunch(*re.search("next: hunch (show .*)", done.out)[1].split())


def test_a_run_that_stops_says_why_and_how_much_is_saved(work, jev, monkeypatch):
    monkeypatch.setenv("HUNCH_CONCURRENCY", "1")
    work.rows(9)
    jev.fault = lambda number, body: number > 3 and (402, {"detail": {"error_type": "billing_error"}})
    stopped = work.hunch("run", work.spec(), code=1)
    assert stopped.out == "" and "402" in stopped.err and re.search(r"\b3 .*saved", stopped.err), stopped.err


def test_the_summary_names_three_mistakes_and_verbose_lists_twelve(work, jev):
    rows = [(round(0.99 - n / 100, 2), "no") for n in range(15)] + ROWS[2:]
    project(work, jev, rows, URGENT | {"act": 0.9}, {"min_accuracy": 0.05, "max_calibration_error": 0.1})
    brief = work.hunch("test", "triage.yml", code=1).out
    parts = [
        "16 mistakes; most confident: 0, 1, 2\n",
        "PASS min_accuracy: 5.9% ≥ 5%",
        "FAIL max_calibration_error",
    ]
    assert missing(brief, *parts, "AUROC", "act 0.9", ".hunch/target/triage.json", "next: hunch") == []
    full = work.hunch("test", "triage.yml", "--verbose", code=1).out
    assert missing(full, *parts, "17 from the source", "← act", "observed", "taken for") == []
    assert re.findall(r"#(\d+)$", full, re.MULTILINE) == [str(n) for n in range(12)]
    assert question_result(work, code=1) == question_result(work, "--verbose", code=1)


def test_the_full_report_counts_escalations(work, jev):
    seen = set()
    project(work, jev, ROWS, URGENT | {"act": 0.9, "escalate": {"model": "jev-1.16.0"}})
    jev.answer = lambda state, q: (
        1.0 if state["text"] in seen else seen.add(state["text"]) or scripted(state, q)
    )
    shown = work.hunch("test", "triage.yml", "--verbose").out
    assert re.search(r"\b2 .*escalat|escalat.* 2\b", shown), shown


def test_the_github_summary_has_a_line_for_each_thing_measured(work, jev, monkeypatch):
    keys = {
        "metrics": {"loud": {"rule": "id > 1"}},
        "examples": [{"row": {"text": "0.9"}, "expect": {"q": "no"}}],
    }
    project(work, jev, ROWS)
    work.spec(
        questions={"q": URGENT | {"gold": "gold"}, "topics": TOPICS},
        tests={"topics": {"min_accuracy": 0.5}},
        **keys,
    )
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    work.hunch("test", "triage.yml", "--sample", 4, code=1)
    summary = (work.path / "summary.md").read_text("utf-8")
    assert missing(summary, "FAILED (sample of 4)", "| q | 50.0% |", "loud", "topics", "example 1") == []


def test_diff_with_only_a_model_has_the_specs_own_engine_on_the_old_side(work, jev):
    project(work, jev, ROWS)
    assert "--against" in work.hunch("diff", "triage.yml", code=1).err
    work.hunch("run", "triage.yml")
    jev.answer = lambda state, question: 0.9
    [found] = work.hunch("diff", "triage.yml", "--model", "jev-1.14.0", "--json").json["judgments"][0][
        "questions"
    ]
    assert {(each["old"]["label"], each["new"]["label"]) for each in found["changes"]} == {("no", "yes")}
    assert [request["model"] for request in jev.requests[4:]] == ["jev-1.14.0"] * 4


@pytest.mark.parametrize(("flags", "listed"), [([], 5), (["--verbose"], 12)])
def test_diff_lists_a_few_flips_and_leaves_the_noisy_for_last(work, jev, flags, listed):
    project(work, jev, [(0.52, "")] * 3 + [(0.9, "")] * 13)
    work.hunch("run", "triage.yml")
    jev.answer = lambda state, question: 0.1
    shown = work.hunch("diff", "triage.yml", "--model", "jev-1.14.0", *flags).out
    assert "16/16 rows flip (3 within noise band)" in shown
    assert (shown.count("0.9 #"), shown.count("0.52 #")) == (listed, 0)


def test_folders_with_no_name_in_common_cannot_be_compared(work, jev):
    work.rows(1)
    for folder, name in ["old", "a"], ["old", "b"], ["new", "c"], ["new", "d"]:
        work.spec(name, f"{folder}/{name}.yml", source="../rows.csv")
    work.hunch("diff", "new", "--against", "old", code=1)
    assert jev.received == 0


def test_a_card_cuts_long_text_and_offers_the_top_five_and_the_key(work, jev, review):
    options = [f"topic_{letter}" for letter in "abcdefgh"]
    jev.answer = lambda state, question: [0.4, 0.2, 0.15, 0.1, 0.08, 0.04, 0.02, 0.01]
    work.rows([{"id": 1, "subject": "Hello", "text": "ж" * 900, "gold": "topic_h"}])
    team = {"type": "choice", "instructions": "ю" * 500, "criteria": dict.fromkeys(options), "gold": "gold"}
    work.spec(state=["subject", "text"], questions={"team": team})
    card = review("")
    assert 595 <= card.count("ж") <= 600 and 295 <= card.count("ю") <= 300
    assert missing(card, "Hello", "0.40", "\x1b", *options) == ["\x1b", "topic_f", "topic_g"]


def test_review_draws_thirty_spot_checks_and_signs_with_the_login_name(work, jev, review, monkeypatch):
    project(work, jev, [(0.9, "")] * 40)
    monkeypatch.setenv("LOGNAME", "robin")
    assert "30 audit" in review("\n")
    assert [(line["reviewer"], line["verdict"]) for line in verdicts(work)] == [("robin", "confirmed")]


def test_an_unsure_row_takes_enter_but_not_both(work, jev, review):
    project(work, jev, [(0.6, "")], URGENT | {"act": 0.9})
    review("b\n\n", "--audit", 0)
    assert [(line["kind"], line["label"], line["verdict"]) for line in verdicts(work)] == [
        ("uncertain", "yes", "labeled")
    ]


@pytest.mark.parametrize("plain", ["", "1"])
def test_no_color_makes_a_terminals_review_plain(work, jev, plain):
    project(work, jev, ROWS)
    ours, theirs = pty.openpty()
    env = os.environ | {"NO_COLOR": plain, "TERM": "xterm"}
    screen = b""
    with subprocess.Popen(
        [*HUNCH, "review", "."], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    ) as process:
        while b"quit" not in screen and select.select([ours], [], [], 30)[0]:
            screen += os.read(ours, 65536)
        process.kill()
    os.close(ours)
    os.close(theirs)
    assert (b"quit" in screen, bool(re.search(rb"\x1b\[[\d;]+m", screen))) == (True, not plain)


def test_show_creates_nothing_and_lists_rows_by_key(work, jev):
    work.rows([{"id": key, "text": key} for key in "cab"])
    work.hunch("show", work.spec(questions={"urgent": URGENT | {"act": 0.9}}), code=1)
    assert not (work.path / ".hunch").exists()
    work.hunch("run", "triage.yml")
    header, table = work.hunch("show", "triage.yml", "--limit", 2).out.split("\n\n")
    assert missing(header, "3 rows", "jev-1.13.0", work.table()[0]["_hunch_run_id"], "store.sqlite") == []
    assert [line.split()[0] for line in table.splitlines()] == ["id", "a", "b", "…"]
    assert missing(table, "urgent_p", "urgent_route", "1 more") == []
    assert missing(work.hunch("show", "triage.yml", "--id", "c").out, *work.table()[0]) == []
    assert "--limit" in work.hunch("show", "triage.yml", "--limit", 0, code=1).err


def test_show_names_each_rows_branch_and_ignores_lint_errors(work, jev):
    work.rows(2)
    for name, where in (("left", "id == 1"), ("right", "id == 2")):
        work.spec(name, where=where)
    work.spec("both", union=["left", "right"], question="urgent")
    work.hunch("run", ".")
    work.spec("left", where="id == 1", state=["absent"])
    assert missing(work.hunch("show", ".", "--node", "both").out, "_branch", "left", "right") == []


@pytest.mark.parametrize("flags", [[], ["--list"], ["-l"]])
def test_init_lists_the_recipes(work, flags):
    names = {line.split()[0] for line in work.hunch("init", *flags).out.splitlines()}
    assert names >= {"agent-commands", "agent-eval", "rag-answers", "tickets"}


def test_docs_opens_its_page_only_when_asked(work, jev, monkeypatch):
    opened = []
    monkeypatch.setattr("click.launch", opened.append)
    project(work, jev, ROWS)
    assert (
        missing(work.hunch("docs", "triage.yml").out, "1 no results", "triage.html", "triage.manifest.json")
        == []
    )
    work.hunch("docs", "triage.yml", "--open")
    assert (opened, jev.received) == ([(work.path / ".hunch/target/triage.html").as_uri()], 0)


@pytest.mark.parametrize("command", [["review", "--list"], ["test"]], ids=lambda c: c[0])
def test_verdicts_outside_a_sample_are_not_called_stale(work, jev, monkeypatch, command):
    project(work, jev, [(0.9, "")] * 20)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 20))
    work.hunch("review", "triage.yml")
    assert "no longer" not in work.hunch(*command, "triage.yml", "--sample", 5).out


def test_a_target_that_no_spec_defines_is_a_lint_error(work):
    work.rows(1)
    assert "nope" in work.hunch("lint", work.spec(), "--target", "nope", code=2).err


@pytest.mark.parametrize("flags", [["--max-cost", 0], ["--verbose"], ["--node", "test", "--sample=1"]])
def test_a_flag_may_come_before_the_command(work, flags):
    work.rows(1)
    assert "1 to ask" in work.hunch(*flags, "compile", work.spec("test")).out


def test_run_suggests_test_too(work, jev):
    project(work, jev, [(0.9, "yes")], URGENT)
    assert "hunch test" in work.hunch("run", "triage.yml").out


def test_a_limit_of_nothing_shows_no_card(work, jev, monkeypatch):
    project(work, jev, [(0.9, "no")])
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))
    assert "0 verdicts saved" in work.hunch("--limit", 0, "--stratified", "review", "triage.yml").out
