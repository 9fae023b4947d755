"""What every kind of store must do."""

import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

import hunch
from hunch.answers import answer_from_probabilities
from hunch.errors import StoreError
from hunch.store.answers import StoredAnswer
from hunch.store.claims import new_owner
from hunch.store.runs import COMPLETE, Run
from hunch.store.tables import Outcome, Place
from tests.workspace import LEVEL, TEAM, URGENT

ADDRESS = (2**62 + 1, b"\0" * 16)
PLACE = Place(".", "t", "", "t")


def answer(p_yes):
    return StoredAnswer(
        *ADDRESS, answer_from_probabilities(("yes", "no"), (p_yes, 1 - p_yes)), "m", 1.5, None
    )


def outcome(publisher, version, rows, place=PLACE):
    draft = publisher.draft(["version"], [])
    draft.append([[version]] * rows)
    fields = dict.fromkeys(["judgment", "spec_hash", "git_sha", "model", "started_at", "finished_at"], "")
    return Outcome(place, Run(run_id=version, rows=rows, asked=0, cost=0, status=COMPLETE, **fields), draft)


def publish(store, version, rows=1):
    with store.tables.publisher() as publisher:
        publisher.publish([outcome(publisher, version, rows)])


def test_a_run_leaves_plain_tables_and_a_second_asks_nothing(store, work, jev):
    work.spec(questions={"urgent": URGENT, "team": TEAM, "level": LEVEL})
    for _ in range(2):
        work.hunch("run", "triage.yml")
    assert jev.received == 12
    assert store.table() == hunch.results("triage.yml")
    assert [row["id"] for row in store.table()] == [str(n) for n in range(1, 13)]
    assert [run["asked"] for run in store.sql("SELECT asked FROM _hunch_runs ORDER BY run_id")] == [36, 0]
    shown = work.hunch("show", "triage.yml", "--json", "--limit", 10).json["rows"]
    assert [row["id"] for row in shown] == [str(n) for n in range(1, 11)]
    assert "message 7" in work.hunch("show", "triage.yml", "--id", 7).out
    judged = hunch.judge("triage.yml", text="message 1")["team"]
    assert (judged["cached"], judged["label"]) == (True, store.table()[0]["team"])


def test_processes_that_start_together_on_an_empty_store_pay_once(store, work, jev):
    work.rows(300)
    jev.latency = 0.02
    for process in [work.start("run", "triage.yml") for _ in range(8)]:
        _, error = process.communicate(timeout=120)
        assert process.returncode == 0, error
    assert jev.received == len(store.table()) == 300
    assert store.sql("SELECT * FROM _hunch_claims") == []
    assert work.hunch("store", "status", "--json").json["spend"]["cost"] == pytest.approx(jev.billed_cost)


def test_of_many_who_claim_at_once_one_wins(store):
    wanted = [(1, bytes([n]) * 16) for n in range(40)]
    with ThreadPoolExecutor(6) as pool:
        won = pool.map(lambda _: store.open().claims.take(new_owner(), wanted)[0], range(6))
    assert sorted(address for each in won for address in each) == wanted


def test_a_claim_holds_until_it_is_released_or_answered(store):
    opened, first, second = store.open(), new_owner(), new_owner()
    assert opened.claims.take(first, [ADDRESS]) == ({ADDRESS}, set())
    opened.claims.release(second, [ADDRESS])
    assert opened.claims.take(second, [ADDRESS]) == (set(), {ADDRESS})
    opened.claims.release(first, [ADDRESS])
    assert opened.claims.take(second, [ADDRESS]) == ({ADDRESS}, set())
    opened.answers.save([answer(0.93)])
    assert opened.claims.take(first, [ADDRESS]) == (set(), set())


@pytest.mark.parametrize("renewed", [False, True])
def test_the_claim_of_another_host_expires_unless_it_is_renewed(store, monkeypatch, renewed):
    claims = store.open().claims
    with monkeypatch.context() as patch:
        patch.setattr("hunch.store.claims.LEASE_SECONDS", -1.0)
        claims.take("elsewhere 1 a", [ADDRESS])
    if renewed:
        claims.renew("elsewhere 1 a")
    ours, theirs = claims.take(new_owner(), [ADDRESS])
    assert (bool(ours), bool(theirs)) == (not renewed, renewed)


def test_a_process_killed_on_this_host_is_not_waited_for(store, work, jev, monkeypatch):
    jev.latency = 0.5
    process = work.start("run", "triage.yml")
    while not jev.received and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.communicate()
    held = [(row["question"], bytes(row["state"])) for row in store.table("_hunch_claims")]
    assert held
    assert store.open().claims.take(new_owner(), held) == (set(held), set())


def test_the_first_answer_stays_and_reads_back_exactly(store):
    answers = store.open().answers
    answers.save([answer(0.93)])
    answers.save([answer(0.2)])
    assert answers.lookup([ADDRESS[0]])([ADDRESS[1]]) == {ADDRESS[0]: [answer(0.93).answer]}
    assert answers.get(ADDRESS).cost is None


def test_a_lookup_takes_more_states_than_a_statement_can(store):
    answers = store.open().answers
    answers.save([answer(0.93)])
    states = [n.to_bytes(16) for n in reversed(range(70_000))]
    found = answers.lookup([ADDRESS[0]])(states)[ADDRESS[0]]
    assert [state for state, each in zip(states, found, strict=True) if each] == [ADDRESS[1]]


def test_a_lookup_lines_answers_up_with_any_states_and_questions(store):
    answers, chance = store.open().answers, random.Random(0)
    questions, states = [1, 2, 2**40, 2**63 - 1], [chance.randbytes(16) for _ in range(12)]
    stored = {
        (question, state): replace(answer(chance.random()), question=question, state=state)
        for question in questions
        for state in states
        if state in states[:6] or chance.random() < 0.5
    }
    answers.save(list(stored.values()))
    for _ in range(200):
        asked = chance.choices(questions, k=chance.randint(0, 4))
        rows = chance.choices(states[: chance.choice([6, 12])], k=chance.randint(0, 8))
        assert answers.lookup(asked)(rows) == {
            q: [stored[q, state].answer if (q, state) in stored else None for state in rows] for q in asked
        }


def test_readers_see_one_whole_version_of_a_table(store):
    opened, done = store.open(), threading.Event()
    publish(opened, "0", 500)

    def read():
        seen = set()
        while not seen or not done.is_set():
            (row,) = store.sql("SELECT count(*) AS n, count(DISTINCT version) AS versions FROM t")
            seen.add((row["n"], row["versions"]))
        return seen

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            for version in range(1, 12):
                publish(opened, str(version), 500)
        finally:
            done.set()
    assert reader.result() == {(500, 1)}


def test_a_publication_that_fails_halfway_changes_no_table(store):
    opened = store.open()
    publish(opened, "old")
    with pytest.raises(StoreError), opened.tables.publisher() as publisher:
        good = outcome(publisher, "new", 1)
        store.sql("ALTER TABLE _hunch_label_counts RENAME TO gone")
        publisher.publish([good, Outcome(Place(".", "u", "", "u"), good.run, counts={})])
    assert store.table("t") == [{"version": "old"}]
    assert len(store.table("_hunch_runs")) == 1


def test_no_table_is_taken_from_another_folder_or_from_the_user(store, work, jev):
    store.open().database.change("CREATE TABLE mine AS SELECT 'kept' AS note")
    for folder, name in [("a", "team"), ("b", "Team"), ("c", "team"), ("d", "mine")]:
        work.rows([folder], f"{folder}/rows.csv")
        work.spec(name, f"{folder}/spec.yml")
    names = [work.hunch("run", folder, "--json").json["judgments"][0]["table"] for folder in "abcda"]
    assert names == ["team", "Team__2", "team__3", "mine__2", "team"]
    assert [hunch.results(folder)[0]["text"] for folder in "abcd"] == list("abcd")
    assert store.table("mine") == [{"note": "kept"}]


def test_tables_are_found_in_another_checkout(store, work, jev, monkeypatch, tmp_path_factory):
    work.hunch("run", "triage.yml")
    table, other = store.table(), tmp_path_factory.mktemp("elsewhere") / "clone"
    shutil.copytree(work.path, other)
    if not store.is_postgres:
        monkeypatch.delenv("HUNCH_STORE")
    assert hunch.results(other / "triage.yml") == table


def test_odd_names_and_cells_come_back_unchanged(store, work, jev):
    long = "How satisfied were you with the answer that you got from our support team? é"
    row = {"id": "007", "text": "a\tb\\N\n'?'", "xmin": "1", "rowid": "9", 'why? "$1" %s': ""}
    row |= {f"{long} ({n})": str(n) for n in range(2)}
    work.rows([row])
    work.spec("j" * 60, file="triage.yml")
    for flags in ([], [], ["--model", "jev-1.14.0"], ["--model", "jev-1.16.0"]):
        work.hunch("run", "triage.yml", *flags)
    assert hunch.results("triage.yml")[0].items() >= row.items()
    assert len(work.hunch("store", "status", "--json").json["tables"]) == 3


def test_a_repeated_run_does_not_grow_the_store(store, work, jev):
    work.rows([{"id": n, "text": "same", "note": "x" * 100} for n in range(2000)])
    sizes = []
    for _ in range(5):
        work.hunch("run", "triage.yml")
        sizes.append(store.open().database.size())
    assert sizes[-1] == sizes[1]
    assert len(store.table("_hunch_label_counts")) == 1


def test_a_store_from_a_later_release_is_refused_and_left_alone(store, work, jev, monkeypatch):
    work.hunch("run", "triage.yml")
    store.sql("INSERT INTO _hunch_format VALUES (999)")
    process = work.start("run", "triage.yml")
    assert "has format 999" in process.communicate()[1]
    assert (process.returncode, len(store.table("_hunch_runs"))) == (1, 1)
