import json

import pytest

from tests.doubles.services import serving

SPEC = """\
# Routes tickets.
judgment: triage
source: rows.csv
state: [text]
questions:
  team:
    type: choice
    instructions: Team?  # keep it short
    criteria:
      billing: Money
      tech: Bugs
    gold: gold
"""


@pytest.fixture
def writer(work, jev, monkeypatch):
    """Jev says billing, but for the kinds of fault that the question names."""

    def answer(state, question):
        return [0.1, 0.9] if state["text"].split()[0] in question["instructions"] else [0.9, 0.1]

    jev.answer = answer
    kinds = ["invoice", "crash", "freeze"]
    rows = [
        {"id": n, "text": f"{kinds[n % 3]} {n} a@example.com", "gold": "tech" if n % 3 else "billing"}
        for n in range(400)
    ]
    work.rows(rows, "specs/rows.csv")
    work.write("specs/triage.yml", SPEC)
    work.write("specs/hunch_project.yml", "model: jev-1.13.0\nredact: [emails]\n")
    (work.path / ".git").mkdir()
    with serving("deepseek:deepseek-flash", monkeypatch) as double:
        yield double


def replies(writer, *texts):
    writer.write = lambda prompt: texts[int(prompt.rpartition("This is attempt ")[2][0]) - 1]


def suggest(work, *flags):
    return work.hunch("suggest", "specs/triage.yml", "--json", *flags).json


def test_a_better_rewrite_is_kept_as_a_spec_that_runs(work, jev, writer):
    renamed = {"instructions": "crash", "criteria": {"tech": "", "billing": ""}}
    replies(
        writer,
        'Here:\n```json\n{"instructions": "A crash is tech."}\n```',
        '{"instructions": "Who?"}',
        json.dumps(renamed),
        "No.",
    )
    report = suggest(work, "--n", 4)
    assert [each["outcome"] for each in report["rewrites"]] == ["kept", "rejected", "unusable", "unusable"]
    assert jev.received == 400 + 2 * report["judging_rows"]
    assert report["asked"]["cost"] == pytest.approx(jev.billed_cost + writer.billed_cost)

    file = report["rewrites"][0]["file"]
    assert file.endswith(".hunch/suggest/triage.team.0.yml")
    assert all(
        comment in (work.path / file).read_text() for comment in ("# Routes tickets.", "# keep it short")
    )
    assert work.hunch("run", file, "--json").json["asked"]["requests"] == report["teaching_rows"]
    assert work.hunch("run", "specs", "--json").json["judgments"][0]["table"] == "triage"
    assert "@example" not in json.dumps([jev.requests, writer.prompts])
    assert (work.path / "specs/triage.yml").read_text() == SPEC


def test_rounds_build_on_each_other_and_only_the_winner_meets_the_judging_rows(work, jev, writer):
    def write(prompt):
        if "attempt 1 " not in prompt:
            return json.dumps({"instructions": f"invoice {len(prompt)}"})
        return json.dumps({"instructions": "crash" if '"record": "crash' in prompt else "crash, freeze"})

    writer.write = write
    report = suggest(work, "--rounds", 3, "--n", 2)
    assert [each["outcome"] for each in report["rewrites"]] == [
        "led its round",
        "dropped early",
        "kept",
        "dropped early",
    ]
    [judged] = [each["judging"] for each in report["rewrites"] if each["judging"]]
    assert (judged["accuracy"], judged["rows"]) == (1, report["judging_rows"])


def test_nothing_is_paid_without_a_writer_and_nothing_written_without_mistakes(
    work, jev, writer, monkeypatch
):
    work.write("specs/triage.yml", SPEC.replace("Team?", "crash freeze"))
    assert "nothing to learn from" in work.hunch("suggest", "specs", code=1).err
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    assert "DEEPSEEK_API_KEY" in work.hunch("suggest", "specs", "--model", "jev-1.14.0", code=1).err
    assert (jev.received, writer.received) == (400, 0)


def test_a_downstream_rewrite_finds_what_it_reads(work, jev, writer):
    work.write(
        "specs/below.yml",
        SPEC.replace("triage", "below").replace("rows.csv", "ref(triage)").replace("team", "who"),
    )
    replies(writer, '{"instructions": "crash"}')
    [rewrite] = work.hunch("suggest", "specs", "--node", "below", "--n", 1, "--json").json["rewrites"]
    assert rewrite["outcome"] == "kept"
    work.hunch("run", rewrite["file"])


def test_rewrites_of_a_judgment_do_not_get_in_the_way_of_those_below_it(work, jev, writer):
    replies(writer, '{"instructions": "A crash is tech."}')
    suggest(work, "--n", 1)
    work.write(
        "specs/again.yml",
        SPEC.replace("triage", "again").replace("rows.csv", "ref(triage)").replace("team:", "desk:"),
    )
    [rewrite] = work.hunch("suggest", "specs/again.yml", "--n", 1, "--json").json["rewrites"]
    assert rewrite["outcome"] == "kept"
    tables = [each["table"] for each in work.hunch("run", rewrite["file"], "--json").json["judgments"]]
    assert tables == ["triage__suggested", "again__suggested"]
