"""Inputs that have leaked, misled or lost data in tools of this kind, taken through the commands."""

import io
import json

import pytest

import hunch
from tests.workspace import TEAM, URGENT

ADDRESS = "someone@example.com"


@pytest.mark.parametrize(
    "slip", ["redact: [email]", "redact: emails", "redcat: [emails]", "redact: [emails]\nredact: []"]
)
def test_a_slip_in_redact_never_sends_the_raw_text(work, jev, slip):
    work.rows([ADDRESS])
    work.write("triage.yml", f"{work.spec().read_text()}{slip}\n")
    code = work.hunch("run", "triage.yml", code=None).code
    try:
        hunch.judge("triage.yml", text=f"From {ADDRESS}")
    except hunch.HunchError:
        assert (code, jev.received) == (2, 0)
    else:
        assert (code, jev.received) == (0, 2)
    assert ADDRESS not in json.dumps(jev.requests)


@pytest.mark.parametrize(
    ("where", "kept"),
    [("n not in [1, 2]", "c"), ("n != 1 and n != 2", "c"), ("n > 3", "c"), ("vip", "a"), ("not vip", "bcd")],
)
def test_a_run_and_a_single_call_read_cells_by_one_rule(work, jev, where, kept):
    cells = [("a", "1", "true"), ("b", "2.0", "false"), ("c", "4", "0"), ("d", "N/A", "")]
    rows = [{"text": text, "n": n, "vip": vip} for text, n, vip in cells]
    work.rows(rows)
    work.spec(where=where)
    work.hunch("run", "triage.yml")
    assert [row["text"] for row in work.table()] == list(kept)
    assert [row["text"] for row in rows if hunch.judge("triage.yml", row)] == list(kept)


def test_input_names_that_only_resemble_answers_come_back_unchanged(work, jev):
    row = {"id": "007", "text": "it's", "zip_p": "01234", "door_key": "1e3", "select": '"; --', "x_route": ""}
    work.rows([row])
    work.spec()
    work.spec("child", source="ref(triage)", questions={"team": TEAM})
    work.hunch("run", ".")
    assert hunch.results(".")[0].items() >= row.items()


def test_a_holdouts_first_row_does_not_take_the_verdict_of_the_sources(work, jev, monkeypatch):
    jev.answer = lambda state, question: 0.9
    work.rows(["from the source"])
    work.rows(["from the holdout"], "holdout.csv")
    work.spec(questions={"urgent": URGENT})
    sides = {"yes": [], "no": ["--source", "holdout.csv"]}
    for reply, flags in sides.items():
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{reply}\n"))
        work.hunch("review", "triage.yml", *flags)
    reports = [work.hunch("test", "triage.yml", "--json", *flags).json for flags in sides.values()]
    assert [each["judgments"]["triage"]["questions"]["urgent"]["accuracy"]["value"] for each in reports] == [
        1,
        0,
    ]


def test_verdicts_are_counted_when_the_state_changes_and_return_with_it(work, jev, monkeypatch):
    work.rows(2)
    work.spec()
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\nyes\n"))
    work.hunch("review", "triage.yml")
    work.spec(state=["id", "text"])
    assert "2 verdicts" in work.hunch("test", "triage.yml").out
    work.spec()
    tested = work.hunch("test", "triage.yml", "--json").json["judgments"]["triage"]["questions"]["urgent"]
    assert tested["gold"]["review"] == 2


@pytest.mark.parametrize("command", ["compile", "run", "test", "review", "show", "export"])
def test_every_command_meets_a_mistyped_node_with_one_line(work, jev, command):
    work.rows(1)
    work.spec()
    [line] = work.hunch(command, ".", "--node", "trage", code=1).err.splitlines()
    assert "did you mean 'triage'" in line
    assert jev.received == 0
