"""What is hashed and sent, and the dicts and YAML given out. Stored answers depend on all of it."""

import json
import random
from hashlib import sha256

import pytest

from hunch.spec.load import project_from_dicts, read_project
from hunch.spec.public import spec_dict, spec_yaml
from hunch.spec.state import StateBuilder, StateRecipe
from hunch.values import JsonText
from tests.spec.projects import NOUL, build, from_text, root

TEXTS = {
    "a.yml": """\
_shared: &s {act: 0.80, gold: g}
judgment: triage
description: Sorts tickets
model: jev-1.13.0
source: r.csv
key: id
state: [text]
redact: [emails]
questions:
  topics:
    gold: g
    instructions: Topics?
    escalate: {model: jev-2.0.0}
    type: multi
    act: 0.8
    criteria: {refund: Money back, login: , café: ""}
  team:
    none: Neither
    criteria: {billing: Money, yes: Agreed}
    <<: *s
    type: choice
    instructions: {goal: Route, limits: [0.90, true, null]}
  urgent:
    type: noul
    instructions: Urgent?
    criteria: {true: Today, False: Later}
    act: {yes: 0.9, no: 1}
  mood: {type: score, instructions: "Mood?", criteria: [1, 2, high]}
tests: {team: {min_accuracy: 0.90}}
examples:
  - {row: {text: 5}, expect: {urgent: true, mood: 2}}
""",
    "b.yml": """\
judgment: refund
model: jev-1.13.0
source: ref('triage')
where: team == 'billing'
state: text
questions:
  due: {type: noul, instructions: "Refund due?"}
""",
    "u.yml": """\
judgment: all
union: [refund]
question: due
""",
}


@pytest.fixture
def project(tmp_path):
    return read_project(tmp_path, TEXTS)


def hashes(project):
    return [judgment.spec_hash for judgment in project.judgments.values()]


def test_hashes_are_those_in_existing_stores(project):
    plain = {"judgment": "b", "model": "jev-1.13.0", "key": "id", "state": "text", "questions": {"u": NOUL}}
    assert hashes(build(plain)) == ["ede9a6eb8947"]
    assert hashes(project) == ["53e35e94f5ca", "b0901fa1f35f", "ecec9658d998"]


def test_what_is_sent(project):
    sent = {question.name: list(question.sent.items()) for question in project.judgment("triage").questions}
    assert sent["topics__refund"] == [
        ("type", "noul"),
        ("instructions", "Topics?\nDoes this apply: refund (Money back)?"),
    ]
    assert sent["topics__café"][1] == ("instructions", "Topics?\nDoes this apply: café?")
    assert sent["team"] == [
        ("criteria", {"billing": "Money", "yes": "Agreed", "none_of_these": "Neither"}),
        ("type", "choice"),
        ("instructions", {"goal": "Route", "limits": [0.9, True, None]}),
    ]
    assert sent["urgent"][2] == ("criteria", {"true": "Today", "false": "Later"})


def test_a_statement_is_kept_but_not_sent():
    (question,) = (
        build(root(questions={"q": NOUL | {"statement": "It is urgent."}})).judgment("root").questions
    )
    assert (question.sent, question.statement) == (NOUL, "It is urgent.")


def test_spec_dict(project, tmp_path):
    triage, refund, _ = map(spec_dict, project.judgments.values())
    assert list(triage)[-4:] == ["_dir", "_file", "_written", "_multi"]
    assert triage["_multi"] == {"topics": ["refund", "login", "café"]}
    assert list(triage["questions"]["topics__login"]) == [
        "type",
        "_multi",
        "instructions",
        "act",
        "gold",
        "escalate",
    ]
    assert list(refund.items())[-3:] == [("_dir", tmp_path), ("_file", tmp_path / "b.yml"), ("key", "id")]


def test_dicts_and_yaml_load_back_as_the_same_project(project, tmp_path):
    specs = [spec_dict(judgment) for judgment in project.judgments.values()]
    texts = {f"{n}.yml": spec_yaml(spec) for n, spec in enumerate(specs)}
    assert "type: multi" in texts["0.yml"]
    assert "\n_" not in texts["0.yml"]
    for again in (project_from_dicts(specs, tmp_path / "elsewhere"), read_project(tmp_path, texts)):
        assert (hashes(again), again.folder) == (hashes(project), tmp_path)
        assert [each.message for each in again.findings] == [each.message for each in project.findings]
        assert again.judgment("triage").questions == project.judgment("triage").questions


def test_an_edit_to_one_option_of_a_multi_is_kept(project):
    spec = spec_dict(project.judgment("triage"))
    spec["questions"]["topics__login"]["act"] = 0.6
    for edited in (build(spec), from_text(spec_yaml(spec))):
        assert [question.act["yes"] for question in edited.judgment("triage").multis["topics"]] == [
            0.8,
            0.6,
            0.8,
        ]
    assert project.judgment("triage").written["questions"]["topics"]["act"] == 0.8


def test_a_state_is_byte_for_byte_what_json_dumps_gives():
    chance = random.Random(0)
    letters = [*map(chr, range(0xA1)), "é", "返", "🙂", "\u2028", "\ufeff", "\uffff", "\ud83d", "%s"]
    letters.remove("\r")
    for _ in range(300):
        names = list(
            dict.fromkeys("".join(chance.choices(letters, k=3)) for _ in range(chance.randint(1, 3)))
        )
        row = {name: chance.choice([str, JsonText])("".join(chance.choices(letters, k=20))) for name in names}
        bare = len(names) == 1 and chance.random() < 0.5
        builder = StateBuilder(StateRecipe(columns=tuple(names), bare=bare, redactor=None, clip={}))
        expected = json.dumps(row[names[0]] if bare else row, ensure_ascii=False).encode(errors="replace")
        made = builder({name: [cell] for name, cell in row.items()})
        assert made == ([expected.decode()], [sha256(expected).digest()[:16]])
