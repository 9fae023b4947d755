"""What stands between an edit to a spec and the people who depend on its answers."""

import io
import subprocess
import threading

import pytest

import hunch
from hunch.runner.background import wait_for_unfinished
from tests.workspace import TEAM, URGENT

OUTCOME = TEAM | {"instructions": "Before?", "criteria": dict.fromkeys(["worked", "failed", "unclear"], "So")}
REWORDED = OUTCOME | {"instructions": "After?"}
EXPOSURES = [
    {"name": "retry", "kind": "job", "owner": "platform", "uses": {"outcome": ["failed"]}},
    {"name": "board", "kind": "dashboard"},
]


@pytest.fixture(autouse=True)
def _two_wordings(work, jev):
    """A row's text is its answer before the edit, then its answer after."""

    def answer(state, question):
        label = state["text"].split()[question["instructions"] == "After?"]
        return [0.9 if option == label else 0.05 for option in question["criteria"]]

    jev.answer = answer
    work.rows(["worked failed", "failed unclear", "worked unclear", "failed failed", "worked worked"])
    work.spec(file="old.yml", questions={"outcome": OUTCOME})
    work.spec(file="new.yml", questions={"outcome": REWORDED})


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("declared_in", [["old"], ["new"], ["old", "new"]], ids="+".join)
def test_an_exposure_counts_only_the_rows_that_cross_its_answers(work, declared_in):
    for side in declared_in:
        question = OUTCOME if side == "old" else REWORDED
        work.spec(file=f"{side}.yml", questions={"outcome": question}, exposures=EXPOSURES)
    out = work.hunch("diff", "new.yml", "--against", "old.yml").out
    assert "outcome: 3/5 rows flip" in out
    assert out.count("affects retry (job, reads outcome = failed): 2 rows") == 1
    assert out.count("affects board (dashboard, reads every answer): 3 rows") == 1


@pytest.mark.parametrize("command", ["lint", "compile", "run", "test", "review", "diff --against old.yml"])
def test_renaming_an_answer_that_an_exposure_uses_stops_the_command(work, jev, command):
    renamed = OUTCOME | {"criteria": dict.fromkeys(["worked", "broken", "unclear"], "So")}
    work.spec(file="new.yml", questions={"outcome": renamed}, exposures=EXPOSURES)
    said = work.hunch(*command.split(), "new.yml", code=2)
    for part in ("retry relies on outcome = 'failed'", "worked, broken, unclear"):
        assert part in said.out + said.err
    assert jev.received == 0
    exposure = EXPOSURES[0] | {"uses": {"outcome": ["broken"]}}
    work.spec(file="new.yml", questions={"outcome": renamed}, exposures=[exposure])
    work.hunch("lint", "new.yml")


def test_flips_are_marked_fixed_broken_or_noise(work, jev):
    jev.answer = lambda state, question: float(state["text"].split()[question["instructions"] == "After?"])
    cases = [("0.9 0.1", "no"), ("0.8 0.1", "yes"), ("0.54 0.1", "")]
    work.rows([{"id": n, "text": text, "gold": gold} for n, (text, gold) in enumerate(cases)])
    for side, words in (("old", "Before?"), ("new", "After?")):
        work.spec(file=f"{side}.yml", questions={"q": URGENT | {"instructions": words, "gold": "gold"}})
    lines = work.hunch("diff", "new.yml", "--against", "old.yml").out.splitlines()
    marks = {
        line.split("#")[1].split()[0]: [mark for mark in ("✓", "✗", "~noise") if mark in line]
        for line in lines
        if "→ no 0.90" in line
    }
    assert marks == {"0": ["✓"], "1": ["✗"], "2": ["~noise"]}


def test_a_sample_asks_both_versions_the_same_rows_and_the_full_diff_only_the_rest(work, jev):
    work.rows([f"worked failed {n}" for n in range(20)])
    compare = ("diff", "new.yml", "--against", "old.yml")
    assert "5/5 rows flip" in work.hunch(*compare, "--sample", 5).out
    assert [len(request["questions"]) for request in jev.requests] == [2] * 5
    assert work.hunch(*compare, "--json").json["asked"]["answers"] == 30


def test_any_git_ref_names_the_old_version(work):
    git("init")
    for question in (OUTCOME, REWORDED):
        work.spec(file="specs/triage.yml", source="../rows.csv", questions={"outcome": question})
        git("add", "specs")
        git("commit", "-m", "Wording")
    git("update-ref", "refs/remotes/origin/main", "HEAD~1")
    for ref, said in (("HEAD~1", "3/5 rows flip"), ("origin/main", "3/5 rows flip"), ("HEAD", "unchanged")):
        assert (
            f"outcome: {said}"
            in work.hunch("diff", "specs/", "--against", f"git:{ref}", "--node", "triage").out
        )


def test_the_live_answer_does_not_wait_for_the_candidate(work, jev):
    scripted, returned, waited = jev.answer, threading.Event(), []

    def answer(state, question):
        if question["instructions"] == "After?":
            waited.append(returned.wait(10))
        return scripted(state, question)

    jev.answer = answer
    assert hunch.judge("old.yml", text="worked failed", shadow="new.yml")["outcome"]["label"] == "worked"
    returned.set()
    wait_for_unfinished()
    assert waited == [True]


def test_a_candidate_whose_engine_fails_only_writes_to_stderr(work, jev, capsys):
    jev.fault = lambda number, body: (402, {}) if "After?" in str(body) else None
    assert hunch.judge("old.yml", text="worked failed", shadow="new.yml")["outcome"]["label"] == "worked"
    wait_for_unfinished()
    out, err = capsys.readouterr()
    assert (out, "shadow" in err, "Traceback" in err) == ("", True, False)
    assert len(work.table("traffic")) == 1


@pytest.mark.parametrize("on_change", ["freeze", "new_rows_only"])
def test_only_run_holds_an_edit_back(work, on_change):
    work.rows([{"id": 1, "text": "worked failed", "gold": "worked"}])
    work.spec(on_change=on_change, questions={"outcome": OUTCOME | {"gold": "gold"}})
    work.hunch("run", "triage.yml")
    work.spec(on_change=on_change, questions={"outcome": REWORDED | {"gold": "gold"}})
    tested = work.hunch("test", "triage.yml", "--json").json["judgments"]["triage"]["questions"]["outcome"]
    assert tested["accuracy"]["value"] == 0
    assert "1/1 rows flip" in work.hunch("diff", "triage.yml", "--against", "old.yml").out
    queue = work.hunch("review", "triage.yml", "--list", "--json").json["items"]
    assert [item["kind"] for item in queue] == ["disputed"]
    assert hunch.judge("triage.yml", text="worked failed")["outcome"]["label"] == "failed"
    work.hunch("run", "triage.yml", code=int(on_change == "freeze"))
    assert work.table()[0]["outcome"] == "worked"


def test_a_freeze_lets_new_rows_through_and_holds_a_whole_project_for_one_edit(work, jev):
    def frozen(question):
        work.spec("root", "live/root.yml", source="../rows.csv", questions={"first": OUTCOME})
        work.spec("leaf", "live/leaf.yml", source="ref(root)", on_change="freeze", questions={"q": question})

    frozen(OUTCOME)
    for count in (1, 2):
        work.rows([f"worked failed {n}" for n in range(count)])
        work.hunch("run", "live")
    frozen(REWORDED)
    work.rows(["failed worked"])
    jev.reset()
    assert "['leaf'] changed" in work.hunch("run", "live", code=1).err
    assert jev.received == 0


def test_a_card_says_which_version_gave_which_answer(work, jev, monkeypatch):
    jev.answer = lambda state, question: [0.9, 0.1] if question["instructions"] == "Team?" else [0.1, 0.9]
    work.rows(1)
    work.spec(file="old.yml", questions={"team": TEAM})
    work.spec(file="new.yml", questions={"team": TEAM | {"instructions": "Who?"}})
    monkeypatch.setattr("sys.stdin", io.StringIO("tech\n"))
    lines = work.hunch("review", "new.yml", "--against", "old.yml").out.splitlines()
    for mark, label in (("← --against", "billing"), ("← this spec", "tech")):
        assert [label in line for line in lines if mark in line] == [True]
