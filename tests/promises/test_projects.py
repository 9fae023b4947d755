"""How the commands treat a folder of judgments that read each other."""

import io
import re

import pytest

from tests.workspace import TEAM, URGENT

KIND = {"type": "choice", "instructions": "Kind?", "criteria": {"a": "One", "b": "Other"}, "gold": "gold"}


def rows(work, *chances):
    work.rows(
        [{"ticket": f"T{n}", "text": f"{p} #{n}", "gold": "a", "note": n} for n, p in enumerate(chances)]
    )


def branch(work, team, **keys):
    where = {"source": "ref(area)", "where": f"team == '{team}'", "questions": {"kind": KIND}}
    work.spec(team, **where | {"reviews": "kind.reviews.csv"} | keys)


@pytest.fixture(autouse=True)
def _tree(work, jev):
    """A row's text starts with its chance of billing. Every kind is `a` at 0.9."""

    def answer(state, question):
        billing = float(state["text"].split()[0])
        return {"Team?": [billing, 1 - billing], "Kind?": [0.9, 0.1]}.get(question["instructions"])

    jev.answer = answer
    rows(work, 0.9, 0.8, 0.7, 0.2)
    work.spec("area", key="ticket", questions={"team": TEAM})
    for team in TEAM["criteria"]:
        branch(work, team)
    work.spec("both", union=["billing", "tech"], question="kind", reviews="kind.reviews.csv")


def plan(work):
    found = work.hunch("compile", ".", "--json").json
    return found, {each["judgment"]: each for each in found["judgments"]}


def test_a_ref_passes_on_the_key_the_inputs_and_the_answers(work):
    branch(work, "tech", where="team == 'tech' and note > 2")
    work.hunch("run", ".")
    [row] = work.table("tech")
    assert row.items() >= {"note": "3", "team": "tech", "team_p": 0.8, "kind": "a"}.items()
    assert work.hunch("show", ".", "--node", "tech", "--id", "T3", "--json").json["answers"]["kind"]


@pytest.mark.parametrize("command", ["lint", "compile", "run", "test"])
@pytest.mark.parametrize(
    ("name", "keys", "code", "cause"),
    [
        ("area", {"source": "ref(tech)"}, 1, "cycle: area → tech → area"),
        ("leaf", {"source": "ref(aera)"}, 1, "unknown judgment 'aera'"),
        ("leaf", {"source": "ref(tech)", "where": "tier == 1"}, 2, "'tier'"),
        ("leaf", {"source": "ref(area)", "state": ["kind"]}, 2, "'kind'"),
    ],
    ids=["cycle", "ref", "where", "a sibling's answer"],
)
def test_a_broken_graph_is_refused_before_its_root_is_asked(work, jev, command, name, keys, code, cause):
    work.spec(name, **keys)
    assert cause in work.hunch(command, ".", code=code).err
    assert jev.received == 0


def test_compile_expects_new_rows_to_pass_as_the_cached_ones_did(work):
    work.hunch("run", ".")
    rows(work, 0.9, 0.8, 0.7, 0.2, *[0.5] * 8)
    whole, each = plan(work)
    assert [(each[name]["rows"], each[name]["to_ask"]["answers"]) for name in ("billing", "tech")] == [
        (11, 8),
        (9, 8),
    ]
    cost = {name: judgment["to_ask"]["cost"] for name, judgment in each.items()}
    expected = cost["area"] + 0.75 * cost["billing"] + 0.25 * cost["tech"]
    assert whole["expected_cost"] == pytest.approx(expected)
    out = work.hunch("compile", ".").out
    total = re.search(r"# total: ~\$([\d.]+) upper bound, ~\$([\d.]+) expected", out)
    assert list(map(float, total.groups())) == pytest.approx([whole["upper_cost"], expected], abs=1e-5)
    assert "≤ 8 to ask" in out and "hunch run --node area" in out


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize(
    "leaf",
    [
        {"source": "ref(billing)"},
        {"source": "ref(both)", "where": "kind == 'a'"},
        {"source": "ref(area)", "where": "not team == 'tech' or note > 2"},
        {"source": "ref(area)", "where": "team_p > 0.75"},
        {"source": "ref(area)", "state": ["text", "team"]},
        {"source": "ref(area)", "state": ["team", "team_p"]},
    ],
    ids=lambda keys: " ".join(map(str, keys.values())),
)
def test_a_run_stays_within_the_bounds_that_compile_gave(work, jev, leaf, cached):
    work.spec("leaf", **leaf)
    if cached:
        work.hunch("run", ".", "--node", "area")
    scripted = jev.answer
    jev.answer = lambda state, question: scripted(state, question) if "text" in state else None
    each = plan(work)[1]
    work.hunch("run", ".")
    for run in work.sql("SELECT * FROM _hunch_runs WHERE judgment != 'area'"):
        planned = each[run["judgment"]]
        assert run["rows"] <= planned["rows"] and run["asked"] <= planned["to_ask"]["answers"], run
    assert plan(work)[0]["upper_cost"] == 0


def test_a_condition_on_inputs_needs_no_upstream_answer_to_be_counted(work):
    work.spec("leaf", source="ref(area)", where="note > 2")
    assert "# leaf: 4 rows in, where keeps 1; 1 answers planned" in work.hunch("compile", ".").out


def test_node_chooses_the_request_that_compile_shows(work):
    shown = [work.hunch("compile", ".", *flags).out for flags in ([], ["--node", "tech"])]
    assert [("Team?" in out, "Kind?" in out) for out in shown] == [(True, False), (False, True)]


def test_diff_pairs_judgments_by_name_unless_node_picks_one(work):
    work.spec("tech", "next/a.yml", source="ref(area)", where="team == 'tech'", questions={"kind": KIND})
    work.spec("area", "next/z.yml", source="../rows.csv", key="ticket", questions={"team": TEAM})

    def statuses(*flags):
        judgments = work.hunch("diff", "next", "--against", ".", "--json", *flags).json["judgments"]
        return {each["name"]: [question["status"] for question in each["questions"]] for each in judgments}

    assert statuses().items() >= {"area": ["unchanged"], "tech": ["unchanged"]}.items()
    assert statuses("--node", "tech") == {"tech": ["unchanged"]}


def test_review_needs_a_node_and_a_shared_verdict_counts_for_every_judgment(work, monkeypatch):
    work.spec("flat", key="ticket", questions={"kind": KIND}, reviews="kind.reviews.csv")
    work.hunch("run", ".")
    assert "--node" in work.hunch("review", ".", code=1).err
    monkeypatch.setattr("sys.stdin", io.StringIO("b\n" * 4))
    work.hunch("review", ".", "--node", "both")
    judgments = work.hunch("test", ".", "--json").json["judgments"]
    reviewed = {
        name: judgments[name]["questions"]["kind"]["gold"]["review"] for name in judgments if name != "area"
    }
    assert reviewed == {"billing": 3, "tech": 1, "both": 4, "flat": 4}
    assert [path.name for path in work.path.glob("*.reviews.csv")] == ["kind.reviews.csv"]


def test_a_unions_own_check_decides_the_exit_code(work):
    work.spec("leaf", source="ref(both)", questions={"urgent": URGENT})
    for gold, code in (("a", 0), ("b", 1)):
        work.rows([{"ticket": n, "text": p, "gold": gold} for n, p in enumerate([0.9, 0.1])])
        work.spec("both", union=["billing", "tech"], question="kind", tests={"kind": {"min_accuracy": 0.85}})
        work.hunch("test", ".", "--node", "both", code=code)
