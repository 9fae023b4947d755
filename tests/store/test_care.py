"""`hunch store`."""

import itertools

import pytest

import hunch
from hunch.store.vectors import Vectors
from tests.workspace import TEAM, URGENT

PEOPLE = [
    {"id": "1", "email": "ann@example.com", "text": "Annabel was charged twice"},
    {"id": "2", "email": "bo@example.com", "text": "The app crashes"},
    {"id": "3", "email": "ann@example.com", "text": "Annabel cannot sign in"},
]


def status(work, *flags):
    return work.hunch("store", "status", "--json", *flags).json


def answers(work):
    return sum(status(work)["answers"].values())


def test_spend_is_the_bill_for_every_way_of_asking(store, work, jev):
    work.hunch("run", "triage.yml")
    hunch.judge("triage.yml", text="live", log=True)
    work.spec("other", questions={"team": TEAM})
    work.hunch("test", "other.yml")
    work.hunch("diff", "triage.yml", "--model", "jev-1.14.0")
    report = status(work, "--days", 2)
    assert report["spend"]["requests"] == jev.received == 37
    for part in ("day", "judgment", "engine"):
        assert sum(each["cost"] for each in report[f"spend_by_{part}"].values()) == pytest.approx(
            jev.billed_cost
        )
    assert list(report["spend_by_judgment"]) == ["other", "triage"]
    assert report["answers"] == {"jev-1.13.0": 25, "jev-1.14.0": 12}
    assert report["traffic"] == {"triage": 1}
    assert "37 requests" in work.hunch("store", "status").out


@pytest.mark.parametrize("command", [["status"], ["prune"], ["export", "out"], ["copy", "a", "b"]])
def test_a_missing_store_is_reported_and_not_made(work, command):
    assert "there is no store at" in work.hunch("store", *command, code=1).err
    assert list(work.path.iterdir()) == []


def test_prune_shows_first_and_keeps_what_specs_and_tables_use(store, work, jev):
    hunch.judge("triage.yml", text="to a wording that is then dropped", log=True)
    work.spec(questions={"urgent": URGENT | {"instructions": "In a table"}})
    work.hunch("run", "triage.yml")
    work.spec(questions={"urgent": URGENT | {"instructions": "Not yet run"}})
    work.spec("live", "app/live.yml", source=None, questions={"team": TEAM})
    hunch.judge("app/live.yml", text="only ever judged")
    assert "Nothing in" in work.hunch("store", "prune", "--yes").out
    shown = work.hunch("store", "prune", "--older-than", 0).out
    assert "1 row of traffic" in shown and "1 answer from jev-1.13.0" in shown and "--yes" in shown
    assert answers(work) == 14
    work.hunch("store", "prune", "--older-than", 0, "--only", "answers", "--yes")
    assert (answers(work), status(work)["traffic"]) == (13, {"triage": 1})
    work.write("broken.yml", "judgment: [")
    assert "broken.yml" in work.hunch("store", "prune", "--older-than", 0, "--yes", code=1).err
    work.hunch("store", "prune", "--older-than", 0, "--only", "traffic", "--yes")
    assert (answers(work), status(work)["traffic"]) == (13, {})


@pytest.mark.parametrize("which", [["--match", "email=ann@example.com"], ["--id", 1, "--id", 3]])
def test_forget_leaves_nothing_of_the_rows_and_all_of_the_others(store, work, jev, which):
    work.rows(PEOPLE)
    work.spec(redact=["emails"], state=["email", "text"])
    work.spec("next", source="ref(triage)", state=["text", "urgent"], questions={"team": TEAM})
    work.spec(file="candidates/triage.yml", source="../rows.csv", redact=["emails"], state=["email", "text"])
    for row in PEOPLE:
        hunch.judge(".", row, log=True)
        hunch.judge(".", email=row["email"], text=row["text"], log=True)
    for flags in (["."], [".", "--model", "jev-1.14.0"], [".", "--traffic"], ["candidates"]):
        work.hunch("run", *flags)
    vectors, digest = Vectors(store.open().folder), bytes.fromhex(store.table()[0]["urgent_key"][16:])
    vectors.save("encoder", {digest: b"vector"})

    assert "Nothing was deleted" in work.hunch("store", "forget", ".", *which).out
    assert answers(work) == 12
    report = work.hunch("store", "forget", ".", *which, "--yes", "--json").json
    assert (report["answers"], report["traffic"], report["deleted"]) == (8, 4, True)
    assert report["left"][0].endswith("rows.csv")
    left = status(work)
    assert (answers(work), left["traffic"]) == (4, {"triage": 2})
    assert {row["text"] for table in left["tables"] for row in store.table(table["name"])} == {
        "The app crashes"
    }
    assert list(vectors.find("encoder", [digest])) == []
    assert not any(b"Annabel" in file.read_bytes() for file in (work.path / ".hunch").iterdir())


def test_forget_finds_a_row_that_was_only_logged(store, work, jev):
    work.spec(source=None)
    for row in PEOPLE:
        hunch.judge("triage.yml", row, log=True)
    assert "'email'" in work.hunch("store", "forget", "triage.yml", "--match", "emial=x", code=1).err
    assert "holds nothing" in work.hunch("store", "forget", "triage.yml", "--id", 9).out
    work.hunch("store", "forget", "triage.yml", "--id", 2, "--yes")
    assert (answers(work), status(work)["traffic"]) == (2, {"triage": 2})


def test_forget_finds_an_id_that_looks_like_a_secret_and_admits_what_it_cannot_find(store, work, jev):
    work.spec(source=None, redact=["secrets", "emails"])
    for row in PEOPLE:
        hunch.judge("triage.yml", row, id=row["id"] * 32, log=True)
    assert (
        "only redacted" in work.hunch("store", "forget", ".", "--match", "email=ann@example.com", code=1).err
    )
    work.hunch("store", "forget", ".", "--id", "1" * 32, "--yes")
    assert (answers(work), status(work)["traffic"]) == (2, {"triage": 2})


def test_an_export_fills_another_store_and_holds_no_text(store, new_store, work, jev, monkeypatch):
    work.hunch("run", "triage.yml")
    for _ in range(2):
        work.hunch("store", "export", "ci/answers.sqlite")
    assert [b"message" in file.read_bytes() for file in (work.path / "ci").iterdir()] == [False]
    monkeypatch.setenv("HUNCH_STORE", new_store("postgres" if store.is_postgres else "sqlite", "ci").address)
    imports = [work.hunch("store", "import", "ci/answers.sqlite", "--json").json for _ in range(2)]
    assert [each["new_answers"] for each in imports] == [12, 0]
    work.hunch("run", "triage.yml", "--max-cost", 0)


def test_export_and_import_harm_no_other_file(work, jev):
    work.rows(2)
    work.spec()
    work.start("run", "triage.yml").communicate()
    work.sql("CREATE TABLE mine (a)", "mine.db")
    files = {name: (work.path / name).read_bytes() for name in ("rows.csv", "mine.db", ".hunch/store.sqlite")}
    for command, name in itertools.product(["export", "import"], files):
        assert name in work.hunch("store", command, name, code=1).err
    assert files == {name: (work.path / name).read_bytes() for name in files}


@pytest.mark.parametrize("in_git", [True, False])
def test_a_store_is_copied_to_postgres_and_back(new_store, work, jev, monkeypatch, in_git):
    if not in_git:
        (work.path / ".git").rmdir()
    stores = [new_store("sqlite"), new_store("postgres"), new_store("sqlite", "back.sqlite")]
    work.rows(3, "holdout.csv")
    for flags in ([], [], ["--source", "holdout.csv"]):
        work.hunch("run", "triage.yml", *flags)
    hunch.judge("triage.yml", text="live", log=True)

    def contents():
        shown = work.hunch("show", "triage.yml", "--source", "holdout.csv", "--json").json
        rest = status(work) | {"store": "", "bytes": 0}
        return hunch.results("triage.yml"), shown["rows"], shown["run"], rest

    original = contents()
    for source, destination in itertools.pairwise(stores):
        for new in (13, 0):
            copied = work.hunch("store", "copy", source.address, destination.address, "--json").json
            assert copied["new_answers"] == new
        monkeypatch.setenv("HUNCH_STORE", destination.address)
        assert contents() == original
        assert destination.open().runs.label_counts("triage") == source.open().runs.label_counts("triage")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_prune_keeps_what_only_test_and_escalation_ask(work, jev, encoding):
    work.rows([{"id": n, "text": f"Refund order {n}", "gold": "billing"} for n in range(4)])
    unsure = TEAM | {"gold": "gold", "act": 1, "escalate": {"model": "jev-1.14.0"}, "demonstrations": 1}
    jev.answer = lambda state, question: [0.6, 0.4]
    spec = work.spec(questions={"team": unsure}, tests={"team": {"order_stability": {"permutations": 1}}})
    spec.write_text(spec.read_text(), encoding=encoding)
    work.hunch("test", spec)
    work.hunch("store", "prune", "--older-than", 0, "--yes")
    assert answers(work) == 12
