"""hunch from other tools: SQL, dbt, plugins, agents, traces and a user's own tests."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

import hunch
from hunch.errors import EngineError
from tests.engines.conftest import install  # noqa: F401
from tests.engines.samples import PLUGIN
from tests.integrations.transcripts import FORMATS, claude_code
from tests.workspace import LEVEL, REPOSITORY, TEAM, TOPICS, URGENT


def traces(work, view=None):
    work.hunch("run", work.spec(source="traces(logs/*)", state=["request"], view=view))
    return work.table()


def test_results_refuse_a_table_from_another_version_of_the_spec(work, jev):
    work.rows(1)
    work.hunch("run", work.spec())
    with pytest.raises(SystemExit, match="changed"):
        hunch.results(work.spec(questions={"team": TEAM}))


def test_a_shadow_runs_as_written_whatever_the_target(work, jev):
    work.spec(targets={"next": {"model": "jev-1.14.0"}})
    work.spec(file="candidate.yml", questions={"team": TEAM}, targets={"next": {"model": "jev-1.16.0"}})
    script = "import hunch; hunch.judge('triage.yml', text='x', target='next', shadow='candidate.yml')"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert [request["model"] for request in jev.requests] == ["jev-1.14.0", "jev-1.13.0"]


def test_a_sql_function_takes_each_input_once_and_no_answer(work, jev):
    jev.answer = lambda state, question: 0.9 if question["type"] == "noul" else None
    work.spec(file="tree/triage.yml", where="zone != '' and plan != ''", state=["text", "plan"])
    work.spec(
        "below",
        "tree/below.yml",
        source="ref(triage)",
        where="urgent == 'yes'",
        state=["urgent", "note", "text"],
        questions={"team": TEAM},
    )
    con = duckdb.connect()
    hunch.sql.register(con, "tree")
    con.sql("SELECT tree('p', 'z', 't', 'n')").fetchall()
    assert [request["state"] for request in jev.requests] == [
        {"text": "t", "plan": "p"},
        {"urgent": "yes", "note": "n", "text": "t"},
    ]


def test_a_sql_function_is_capped_by_the_variable_and_keeps_what_it_paid_for(work, jev, monkeypatch):
    monkeypatch.setenv("HUNCH_MAX_COST", "0.0002")
    con = duckdb.connect()
    hunch.sql.register(con, work.spec())
    paid = con.sql("SELECT triage(range::VARCHAR) FROM range(10)").fetchall()
    with pytest.raises(duckdb.Error, match="max-cost"):
        con.sql("SELECT triage(range::VARCHAR) FROM range(20)").fetchall()
    assert con.sql("SELECT triage(range::VARCHAR) FROM range(10)").fetchall() == paid
    assert jev.received == 10


def test_dbt_gives_each_invocation_one_budget_for_all_its_models(work, jev):
    plugin = {"module": "hunch.dbt", "config": {"specs": ["triage.yml"], "max_cost": 0.0002}}
    output = {"type": "duckdb", "path": "db.duckdb", "threads": 1, "plugins": [plugin]}
    work.write("profiles.yml", yaml.safe_dump({"support": {"target": "dev", "outputs": {"dev": output}}}))
    shutil.copy(REPOSITORY / "examples/dbt/dbt_project.yml", work.path)
    work.spec()
    for name in "ab":
        work.write(
            f"models/{name}.sql",
            f"{{{{ config(materialized='table') }}}} select triage('{name}' || range) as answers from range(10)",
        )
    invoke = "print('succeeded:', dbtRunner().invoke(['run']).success)\n"
    script = "from dbt.cli.main import dbtRunner\n" + invoke * 2
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert [line for line in out.splitlines() if line.startswith("succeeded")] == [
        "succeeded: False",
        "succeeded: True",
    ], out
    assert ("max-cost" in out, jev.received) == (True, 20)


def test_a_plugins_concurrency_replaces_the_variable(work, install, monkeypatch):  # noqa: F811
    install(
        PLUGIN
        + "import asyncio\nrunning, peaks, plain = [], [], engine.answer\n"
        + "async def answer(*given):\n"
        + "    running.append(1); peaks.append(len(running)); await asyncio.sleep(0.05); running.pop()\n"
        + "    return await plain(*given)\n"
        + "engine.answer, engine.concurrency = answer, 3"
    )
    monkeypatch.setenv("HUNCH_CONCURRENCY", "1")
    work.rows(9)
    work.hunch("run", work.spec(model="acme:large"))
    assert max(sys.modules["acme"].peaks) == 3


def test_a_plugins_estimate_is_its_worst_cost(work, install):  # noqa: F811
    install(PLUGIN)
    work.rows(3)
    assert work.hunch("compile", work.spec(model="acme:large"), "--json").json["upper_cost"] == pytest.approx(
        0.006
    )
    assert "nothing asked" in work.hunch("run", "triage.yml", "--max-cost", 0.005, code=1).err
    asked = work.hunch("run", "triage.yml", "--json").json["asked"]
    assert (asked["tokens"], asked["cost"]) == (21, pytest.approx(0.003))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (TEAM, {"type": "choice", "choice": "sales", "probabilities": {"sales": 1}}),
        (TEAM, {"type": "choice", "choice": "tech"}),
        (LEVEL, {"type": "score", "score": 1, "probabilities": {"7": 1}}),
    ],
)
def test_a_plugins_answer_must_fit_the_question(work, install, question, answer):  # noqa: F811
    install(
        f"calls = []\nasync def answer(*given):\n    calls.append(1)\n    return {{'answers': {{'q': {answer}}}}}",
        "acme = acme",
    )
    work.rows(1)
    work.hunch("run", work.spec(model="acme:large", questions={"q": question}), code=1)
    assert sys.modules["acme"].calls == [1]
    assert " 0 cached" in work.hunch("compile", "triage.yml").out


def test_a_plugin_may_ask_for_a_retry_and_leave_out_its_cost(work, install):  # noqa: F811
    install(
        "from hunch.engines.base import RetryableError\nfaults = [RetryableError('busy')]\n"
        "async def answer(model, state, questions):\n    if faults: raise faults.pop()\n"
        "    return {'answers': {'urgent': {'type': 'noul', 'noul': 0.25}}}",
        "acme = acme",
    )
    assert hunch.judge(work.spec(model="acme:large"), text="x")["urgent"]["p"] == 0.75


def test_a_script_answers_sql_batches_and_async_calls_at_no_cost(work, hunch_engine, monkeypatch):
    monkeypatch.setenv("HUNCH_MAX_COST", "0")
    work.spec()
    hunch_engine.answer("urgent", True, p=0.8)
    hunch_engine.refuse("too long", when="long")
    con = duckdb.connect()
    hunch.sql.register(con, "triage.yml")
    assert con.sql("SELECT triage('a').urgent.p").fetchall() == [(0.8,)]
    assert asyncio.run(hunch.ajudge("triage.yml", text="b"))["urgent"]["label"] == "yes"
    answered, refused = hunch.judge_many("triage.yml", [{"text": "c"}, {"text": "long"}])
    assert (answered["urgent"], "too long" in refused["_error"]) == ("yes", True)


def test_a_script_stands_in_for_the_embedded_engine_and_leaves_where_and_chain_real(work, hunch_engine):
    work.spec(model=None)
    work.spec(
        "below",
        model=None,
        source="ref(triage)",
        where="urgent == 'yes'",
        chain=True,
        questions={"level": LEVEL, "topics": TOPICS},
    )
    hunch_engine.answer("urgent", False)
    hunch_engine.answer("urgent", True, p=0.8, when="outage")
    hunch_engine.answer("level", 1, p=0.5)
    hunch_engine.answer("topics", [])
    assert hunch.judge(".", text="hello")["below"] is None
    below = hunch.judge(".", text="outage")["below"]
    assert [(each["label"], each["p"]) for each in below.values()] == [
        ("1:mid", 0.4),
        ("no", 0.8),
        ("no", 0.8),
    ]


@pytest.mark.parametrize(
    ("question", "label", "p"), [("urgent", True, 0.3), ("urgent", True, 1.5), ("team", "tech", 0.2)]
)
def test_a_script_refuses_a_probability_at_which_its_label_cannot_win(work, hunch_engine, question, label, p):
    work.spec(questions={question: {"urgent": URGENT, "team": TEAM}[question]})
    with pytest.raises((ValueError, EngineError)):
        hunch_engine.answer(question, label, p=p)
        hunch.judge("triage.yml", text="x")


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Does the customer want a refund for this order today?", "customer_want_refund_order"),
        ("Is it?", "question"),
    ],
)
def test_ask_names_its_spec_after_the_telling_words(work, jev, question, name):
    work.rows([{"id": 1, "gold_x": "yes"}])
    shown = work.hunch("ask", question, "rows.csv").out
    spec = yaml.safe_load((work.path / f"{name}.yml").read_text())
    assert (spec["model"], spec["key"], spec["state"]) == ("jev-1.13.0", "id", ["id"])
    assert spec["questions"] == {name: {"type": "noul", "instructions": question, "act": 0.9}}
    assert f"{name}.yml" in shown and f"{name}.answers.csv" in shown and "%" in shown


@pytest.mark.parametrize(
    ("agent", "file"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_the_hook_is_installed_for_one_agent_in_another_folder(work, agent, file):
    (work.path / "app").mkdir()
    work.hunch("hook", "install", "--agent", agent, "app")
    written = {path.relative_to("app").as_posix() for path in Path("app").rglob("*") if path.is_file()}
    assert written == {file, ".gitignore", "hunch/command_guard.yml", "hunch/commands.csv", "hunch/NOTICE.md"}
    [group] = json.loads(Path("app", file).read_text())["hooks"]["PreToolUse"]
    assert [(hook["type"], hook["timeout"]) for hook in group["hooks"]] == [("command", 30)]


def test_the_hook_logs_the_events_fields_and_spends_a_cent_at_most(work, install, monkeypatch):  # noqa: F811
    event = {
        "tool_name": "Bash",
        "tool_use_id": "t1",
        "cwd": "/srv",
        "tool_input": {"command": "ls", "description": "List"},
    }

    # The amounts differ in length, or Python could take the second file for the first.
    def guard(worst_cost):
        install(PLUGIN.replace("0.002", worst_cost))
        process = work.start("hook", "run", "triage.yml", stdin=subprocess.PIPE)
        return process.communicate(json.dumps(event))[0]

    work.spec(model="acme:large", state=["command"])
    monkeypatch.setenv("PYTHONPATH", f"{work.path / 'site-packages'}:{REPOSITORY}")
    assert "systemMessage" in guard("0.0101")
    assert "systemMessage" not in guard("0.00999")
    [logged] = work.sql("SELECT row FROM traffic")
    assert json.loads(logged["row"]) == {
        "id": "t1",
        "request": "",
        "cwd": "/srv",
        "description": "List",
        "command": "ls",
    }


@pytest.mark.parametrize(
    ("view", "more"),
    [
        (None, "final_reply next_message tools edits ran_after_edit"),
        ("runs", "final_messages human_messages tools edits ran_after_edit"),
        ("commands", "cwd tool command description rejected failed"),
    ],
)
def test_each_view_of_a_trace_has_its_columns(work, jev, view, more):
    work.write("logs/session-1.jsonl", claude_code())
    assert " ".join(traces(work, view)[0]).startswith(f"id session at request {more} _path_p")


@pytest.mark.parametrize(
    ("kind", "timed"),
    [("claude", True), ("codex", True), ("opencode", True), ("cursor", False), ("otlp", False)],
)
def test_a_turn_has_a_time_where_its_format_does(work, jev, kind, timed):
    name, write = FORMATS[kind]
    work.write(f"logs/{name}", write())
    assert bool(traces(work)[0]["at"]) == timed


def test_messages_from_the_harness_are_no_turns_and_no_edit_leaves_a_blank(work, jev):
    injected = [
        "This session is being continued from before",
        "Another Claude session sent a message",
        "A peer session sent a message",
        "[SYSTEM NOTIFICATION - NOT USER INPUT] Done",
        *(f"<{tag}>x</{tag}>" for tag in ("teammate-message", "attached_files", "local-command-stdout")),
    ]
    talk = [
        ("user", "Why?", []),
        ("assistant", "Because.", ["Read", "Bash"]),
        *(("user", text, []) for text in injected),
        ("user", "Thanks", []),
    ]
    work.write("logs/a.jsonl", claude_code(talk))
    [row] = traces(work)
    assert [row[name] for name in ("next_message", "tools", "edits", "ran_after_edit")] == [
        "Thanks",
        "2",
        "0",
        "",
    ]


def test_the_docs_page_describes_a_judgment_and_its_last_five_runs(work, jev):
    work.write("README.md", "# Support\n\nSorts the inbox.\n\nA later paragraph.\n")
    work.rows([{"id": "T-77", "text": "private words", "gold": "no"}])
    jev.answer = lambda state, question: 0.9
    exposures = [{"name": "night pager", "owner": "Platform"}]
    work.spec(
        description="Finds what cannot wait",
        exposures=exposures,
        questions={"urgent": URGENT | {"gold": "gold"}},
    )
    runs = [work.hunch("run", ".", "--json").json["run_id"] for _ in range(6)]
    work.hunch("test", ".")
    page = (work.path / work.hunch("docs", ".", "--json").json["page"]).read_text("utf-8")
    shown = [
        "Sorts the inbox.",
        "Finds what cannot wait",
        "night pager",
        "Platform",
        "Urgent?",
        "T-77",
        "urgent_pyes",
        "rows.csv",
    ]
    assert [part for part in [*shown, "A later paragraph", "private words"] if part in page] == shown
    assert sum(run in page for run in runs) == 5
