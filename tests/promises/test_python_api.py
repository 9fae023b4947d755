"""What an application may rely on in `import hunch`."""

import asyncio
import enum
import inspect
import json
import multiprocessing
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import Agent, ToolOutput

import hunch
from tests.workspace import LEVEL, TEAM, URGENT

SPEC = {
    "judgment": "triage",
    "model": "jev-1.13.0",
    "source": "rows.csv",
    "state": ["text"],
    "questions": {"urgent": URGENT},
}
PRIVATE = {"act": 0.9, "gold": "gold_team", "escalate": {"model": "jev-1.14.0"}}
FORK = multiprocessing.get_context("fork")


class Anger(enum.IntEnum):
    CALM = 0
    CROSS = 1
    FURIOUS = 2


Anger.CROSS.__doc__ = "Short with us"


class InboundTicket(BaseModel):
    team: Literal["billing", "tech"] | None = Field(
        description="Team?", json_schema_extra={"hunch": PRIVATE | {"none": "Someone else's"}}
    )
    anger: Anger


class AgentTicket(BaseModel):
    """Sort a ticket."""

    team: Literal["billing", "tech"] = Field(description="Team?", json_schema_extra={"hunch": PRIVATE})
    topics: list[Literal["refund", "login"]] = Field(json_schema_extra={"hunch": {"act": 0.7}})


class Envelope(BaseModel):
    """Sort what is inside."""

    ticket: AgentTicket


@pytest.fixture(autouse=True)
def _triage(work, jev):
    work.spec()


def agent(output=AgentTicket, model="typesafe:jev-1.13.0"):
    return Agent(model, output_type=output, defer_model_check=True)


@pytest.mark.parametrize(
    ("name", "positional", "defaults"),
    [
        ("load", "obj base", {"base": "."}),
        ("run", "obj base", {"base": "."}),
        ("results", "obj base judgment", {"base": ".", "judgment": None}),
        ("judge", "path row", {"row": None, "node": None, "shadow": None, "log": False}),
        ("ajudge", "path row", {"row": None, "node": None, "shadow": None, "log": False}),
        ("spec_from_model", "cls", {"model": "jev-1.13.0", "key": "id", "state": None, "source": None}),
        ("spec_from_agent", "agent", {"judgment": None, "model": None, "key": "id", "deps": None}),
        ("judge_model", "cls spec base", {"base": "."}),
        ("to_model", "cls answers", {}),
        ("load_project", "path texts", {"texts": None}),
        ("load_spec", "path text", {"text": None}),
        ("lint", "project", {}),
        ("execute", "project", {}),
        ("decide", "a", {}),
        ("spec_yaml", "spec", {}),
        ("table_name", "spec", {}),
    ],
)
def test_parameters_keep_their_names_order_and_defaults(name, positional, defaults):
    parameters = inspect.signature(getattr(hunch, name)).parameters
    assert list(parameters)[: len(positional.split())] == positional.split()
    assert {each: parameters[each].default for each in defaults} == defaults


def test_base_places_a_dicts_source_and_leaves_a_path_alone(work):
    work.rows(["here"])
    work.rows(["there"], "data/rows.csv")
    for specs, text in ((SPEC, "there"), ("triage.yml", "here")):
        hunch.run(specs, "data")
        assert [row["text"] for row in hunch.results(specs, "data")] == [text]


def test_a_folder_loads_in_the_order_of_its_refs(work):
    work.spec("a_last", source="ref(b_middle)", questions={"level": LEVEL})
    work.spec("b_middle", source="ref(triage)", questions={"team": TEAM})
    assert hunch.load(".")["order"] == ["triage", "b_middle", "a_last"]


def test_run_prints_what_the_command_prints(work, capsys):
    work.rows(3)
    work.hunch("run", "triage.yml")
    hunch.run("triage.yml")
    ours, commands = (
        re.sub(r"\d{4}-\S+|next: .*\n", "", out)
        for out in (capsys.readouterr().out, work.hunch("run", "triage.yml").out)
    )
    assert ours == commands != ""


def test_results_outlast_a_run_that_fails(work, jev):
    work.rows(2)
    hunch.run("triage.yml")
    complete = hunch.results("triage.yml")
    work.rows(5)
    jev.fault = lambda number, body: (402, {})
    with pytest.raises(hunch.HunchError):
        hunch.run("triage.yml")
    assert hunch.results("triage.yml") == complete == work.table()


def test_a_row_may_have_columns_named_like_the_parameters(work, jev):
    work.spec(state=["path", "row", "shadow", "log"])
    hunch.judge("triage.yml", {"shadow": "s", "log": "l"}, path="p", row="r")
    assert jev.requests[0]["state"] == {"path": "p", "row": "r", "shadow": "s", "log": "l"}


@pytest.mark.parametrize(("p", "route"), [(0.8, "act"), (0.79, "review"), (0.2, "act")])
def test_an_answer_exactly_at_the_threshold_acts(work, jev, p, route):
    jev.answer = lambda state, question: p
    work.spec(questions={"urgent": URGENT | {"act": 0.8}})
    assert hunch.judge("triage.yml", text="a")["urgent"]["route"] == route


def test_a_cap_of_nothing_still_serves_the_store_and_says_what_it_refused(jev):
    hunch.judge("triage.yml", text="a")
    hunch.core.MAX_COST = 0.0
    assert hunch.judge("triage.yml", text="a")["urgent"]["cached"]
    with pytest.raises(SystemExit, match=r"triage: would ask 1 answers? in 1 requests? \(~\$.*nothing asked"):
        hunch.judge("triage.yml", text="b")
    assert jev.received == 1


def test_the_async_call_names_a_missing_column_without_exiting():
    with pytest.raises(KeyError, match=r"state needs \['text'\]") as raised:
        asyncio.run(hunch.ajudge("triage.yml", body="a"))
    assert isinstance(raised.value, hunch.HunchError) and not isinstance(raised.value, SystemExit)


def test_a_class_keeps_its_settings_from_the_engine(work, jev):
    jev.answer = lambda state, question: [0.02, 0.03, 0.95]
    spec = hunch.spec_from_model(InboundTicket, state=["text"])
    assert spec["questions"]["team"].items() >= PRIVATE.items()
    assert hunch.judge_model(InboundTicket, spec, text="a") == InboundTicket(team=None, anger=Anger.FURIOUS)
    assert list(jev.requests[0]["questions"].values()) == [
        {
            "type": "choice",
            "instructions": "Team?",
            "criteria": {"billing": "", "tech": "", "none_of_these": "Someone else's"},
        },
        {"type": "score", "instructions": "Anger?", "criteria": ["calm", "Short with us", "furious"]},
    ]


def test_a_class_saved_as_yaml_is_the_same_judgment(work, jev):
    work.rows([{"ticket": "T1", "text": "From a@example.com", "gold_team": "billing"}])
    jev.answer = lambda state, question: [0.95, 0.03, 0.02]
    keys = {"judgment": "inbox", "key": "ticket", "source": "rows.csv", "redact": ["emails"]}
    spec = hunch.spec_from_model(
        InboundTicket, state=["text"], tests={"team": {"min_accuracy": 1}}, model="jev-1.16.0", **keys
    )
    work.write("inbox.yml", hunch.spec_yaml(spec))
    assert "PASS" in work.hunch("test", "inbox.yml").out
    answers = hunch.judge("inbox.yml", text="From b@example.com")
    assert hunch.to_model(InboundTicket, answers) == InboundTicket(team="billing", anger=Anger.CALM)
    assert hunch.judge_model(InboundTicket, spec, text="From c@example.com").anger is Anger.CALM
    assert [(each["model"], each["state"]) for each in jev.requests] == [
        ("jev-1.16.0", {"text": "From [EMAIL]"})
    ]


def test_judge_model_has_no_instance_for_a_row_that_where_leaves_out(jev):
    spec = hunch.spec_from_model(bool, description="Spam?", state=["text"], where="text != 'skip'")
    with pytest.raises(hunch.HunchError, match="leaves this row out"):
        hunch.judge_model(bool, spec, text="skip")
    assert jev.received == 0


@pytest.mark.parametrize(("output", "prefix"), [(AgentTicket, ""), (Envelope, "ticket__")])
def test_an_agents_field_settings_reach_each_of_its_questions_and_never_the_engine(jev, output, prefix):
    jev.answer = lambda state, question: 0.6 if question["type"] == "noul" else [0.95, 0.05]
    spec = hunch.spec_from_agent(agent(output), state="text")
    assert jev.received == 0
    routes = {name: answer["route"] for name, answer in hunch.judge(spec, text="Hello").items()}
    assert routes == {
        f"{prefix}team": "act",
        f"{prefix}topics__refund": "review",
        f"{prefix}topics__login": "review",
    }
    assert spec["questions"][f"{prefix}team"].items() >= PRIVATE.items()
    [request] = jev.requests
    assert request["state"] == "Hello"
    assert not any(word in json.dumps(request) for word in ("gold_team", "jev-1.14.0", "0.7"))


def test_an_agents_answers_become_its_output_class(jev):
    jev.answer = lambda state, q: float("login" in str(q["instructions"])) if q["type"] == "noul" else [0, 1]
    answers = hunch.judge(hunch.spec_from_agent(agent(), state="text"), text="Locked out")
    assert hunch.to_model(AgentTicket, answers) == AgentTicket(team="tech", topics=["login"])


def test_an_agents_spec_takes_its_model_from_an_instance_and_other_keys_as_given():
    spec = hunch.spec_from_agent(Agent("typesafe:jev-1.14.0", output_type=AgentTicket), state="text")
    assert (spec["judgment"], spec["model"], spec["state"]) == ("agent_ticket", "jev-1.14.0", "text")
    keys = {"judgment": "inbox", "model": "jev-1.16.0", "key": "ticket", "redact": ["emails"]}
    assert hunch.spec_from_agent(agent(), state="text", **keys).items() >= keys.items()


def test_given_text_stands_in_for_a_specs_file(work):
    text = (work.path / "triage.yml").read_text().replace("Urgent?", "Now?")
    assert hunch.load_spec(Path("triage.yml"), text)["questions"]["urgent"]["instructions"] == "Now?"


def test_lint_finds_what_the_command_finds(work):
    work.rows(1)
    work.spec(state=["txet"], questions={"urgent": URGENT | {"gold": "glod"}})
    [error], [warning] = hunch.lint(hunch.load("triage.yml"))
    said = work.hunch("lint", "triage.yml", code=2)
    assert said.err == f"lint error: {error}\nlint warning: {warning}\n".replace(f"{work.path}/", "")


@pytest.mark.parametrize(
    ("question", "answer", "decided"),
    [(TEAM, [0.3, 0.7], ("tech", 0.7, 0.4)), (LEVEL, [0.54, 0, 0.46], ("0:low", 0.54, 0.08))],
)
def test_decide_reads_any_stored_answer(work, jev, question, answer, decided):
    jev.answer = lambda state, asked: answer
    work.rows(1)
    [stored] = hunch.execute(hunch.load(SPEC | {"questions": {"q": question}}))["triage"]["answers"].values()
    assert hunch.decide(stored) == pytest.approx(decided)


def finished(*calls):
    children = [FORK.Process(target=call, daemon=True) for call in calls]
    for child in children:
        child.start()
    for child in children:
        child.join(20)
        child.kill()
    return [child.exitcode for child in children]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_every_kind_of_call_works_in_forked_workers_and_pays_once(work, jev):
    work.rows(["a", "b"])
    hunch.judge("triage.yml", text="before", log=True)
    jev.latency = 0.05
    calls = (
        lambda: hunch.run("triage.yml"),
        lambda: hunch.judge("triage.yml", text="a", log=True),
        lambda: asyncio.run(hunch.ajudge("triage.yml", text="b")),
        lambda: hunch.judge_many("triage.yml", [{"text": "a"}, {"text": "b"}]),
    )
    assert finished(*calls) == [0] * 4
    assert (jev.received, len(hunch.results("triage.yml")), len(work.table("traffic"))) == (3, 2, 2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_in_mid_request_gets_its_parents_answer(jev):
    arrived = threading.Event()
    jev.latency, jev.fault = 0.3, lambda number, body: arrived.set()
    with ThreadPoolExecutor(1) as pool:
        parents = pool.submit(hunch.judge, "triage.yml", text="a")
        assert arrived.wait(20)
        assert finished(lambda: [hunch.judge("triage.yml", text=text) for text in "ab"]) == [0]
    assert (parents.result()["urgent"]["cached"], jev.received) == (False, 2)


ACT = {"hunch": {"act": 0.9}}


class Aliased(BaseModel):
    """Sort."""

    spam: bool = Field(validation_alias="isSpam", json_schema_extra=ACT)


class Maybe(BaseModel):
    """Sort."""

    team: Literal["billing", "tech"] | None


@pytest.mark.parametrize(
    "output",
    [
        [AgentTicket],
        ToolOutput(AgentTicket),
        Aliased,
        Annotated[bool, Field(description="Spam?", json_schema_extra=ACT)],
    ],
    ids=["listed", "wrapped", "validation_alias", "annotated"],
)
def test_an_agents_thresholds_are_kept_however_its_output_is_written(output):
    questions = hunch.spec_from_agent(agent(output), state="text")["questions"]
    assert all("act" in question for question in questions.values())


def test_a_wrapped_output_class_names_the_judgment():
    assert hunch.spec_from_agent(agent(ToolOutput(AgentTicket)), state="text")["judgment"] == "agent_ticket"


def test_an_agents_none_becomes_none(work, jev):
    jev.answer = lambda state, question: [0, 0, 1]
    answers = hunch.judge(hunch.spec_from_agent(agent(Maybe), state="text"), text="a")
    assert hunch.to_model(Maybe, answers) == Maybe(team=None)


@pytest.mark.parametrize(
    ("output", "value"),
    [(Aliased, Aliased(isSpam=True)), (Annotated[bool, Field(description="Spam?")], True)],
)
def test_an_agents_answers_become_its_output_under_its_own_names(work, jev, output, value):
    jev.answer = lambda state, question: 0.9
    assert (
        hunch.to_model(output, hunch.judge(hunch.spec_from_agent(agent(output), state="text"), text="a"))
        == value
    )
