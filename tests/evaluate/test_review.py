import csv
import io
import json
import os
import pty
import select
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import pytest

import hunch
from hunch.evaluate.queue import NotOfferedError, ReviewQueue
from hunch.evaluate.review_rows import review_rows
from hunch.labels.reviews_file import read_reviews
from hunch.rows import open_file
from hunch.rows.export import write_rows
from hunch.runner.job import Job
from hunch.runner.setup import Options, set_up
from hunch.spec.load import read_project
from tests.workspace import TEAM, TOPICS, URGENT

THREE = TEAM | {"criteria": {"billing": "Money", "tech": "Bugs", "other": "The rest"}}


@pytest.fixture(autouse=True)
def answers_in_the_text(jev):
    """A text that starts "tech 0.8" gets that answer, unless the question is reworded."""

    def answer(state, question):
        label, p, *_ = state["text"].split()
        if question["type"] == "noul":
            return float(p)
        options = list(question["criteria"])
        label = label if label in options and "Reworded" not in question["instructions"] else options[0]
        return [float(p) if each == label else (1 - float(p)) / (len(options) - 1) for each in options]

    jev.answer = answer


def project(work, *rows, **question):
    """Each row is a text, or a text and its answer key."""
    pairs = [(row, "") if isinstance(row, str) else row for row in rows]
    work.rows([{"id": n, "text": text, "gold": gold} for n, (text, gold) in enumerate(pairs, 1)])
    work.spec(questions={"team": THREE | {"gold": "gold", "act": 0.7} | question})


def listed(work, *flags):
    items = work.hunch("review", "triage.yml", "--json", *flags).json["items"]
    return [(item["kind"], item["row_id"]) for item in items]


@pytest.fixture
def review(work, monkeypatch):
    def typing(lines, *flags, path="triage.yml"):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        return work.hunch("review", path, "--reviewer", "sam", *flags).out

    return typing


def saved(path="triage.reviews.csv"):
    standing = read_reviews(Path(path)).standing
    return [(each.row_id, each.verdict, "|".join(each.labels), each.kind) for each in standing]


def open_queue(ask=True, **options):
    job = Job(set_up(read_project(Path("triage.yml")), Options()))
    return ReviewQueue(review_rows(job, "triage", job.session() if ask else None), **options)


def test_the_queue_has_disputes_then_spot_checks_then_unsure_rows(work):
    project(
        work, ("tech 0.6", "billing"), ("tech 0.9", "other"), ("tech 0.8", "Tech"), "tech 0.65", "tech 0.5"
    )
    assert listed(work, "--audit", 0) == [
        ("disputed", "2"), ("disputed", "1"), ("uncertain", "5"), ("uncertain", "4")
    ]  # fmt: skip
    queue = listed(work, "--audit", 2)
    assert [kind for kind, _ in queue] == ["disputed", "disputed", "audit", "audit", "uncertain"]
    assert ("audit", "3") in queue and len({row for _, row in queue}) == 5
    out = work.hunch("review", "triage.yml", "--list", "--audit", 0, "--limit", 1).out.splitlines()
    assert out[0] == "review queue: 2 disputed, 2 uncertain"
    assert out[1].split() == ["disputed", "#2", "team", "tech", "0.90", "gold=other", "tech", "0.9"]


def test_spot_checks_follow_the_hash_of_the_id_and_top_up(work, review):
    project(work, *(f"tech 0.9 {n}" for n in range(40)))
    order = sorted(map(str, range(1, 41)), key=lambda n: sha256(json.dumps(["team", n]).encode()).digest())
    assert listed(work, "--audit", 5) == [("audit", n) for n in order[:5]]
    review("\n\n")
    assert listed(work, "--audit", 5) == [("audit", n) for n in order[2:5]]


def test_each_reply_is_saved_as_its_verdict(work, review):
    project(work, *((f"tech 0.9{9 - n}", "billing") for n in range(7)), ("tech 0.9", "tech"), "tech 0.5")
    out = review("\nnonsense\n1\nBilling\nb\nother\na\nc\ns\n\n\n")
    assert saved()[:6] == [
        ("1", "model_right", "tech", "disputed"),
        ("2", "key_right", "billing", "disputed"),
        ("3", "both_ok", "tech|billing", "disputed"),
        ("4", "labeled", "other", "disputed"),
        ("5", "ambiguous", "", "disputed"),
        ("6", "needs_context", "", "disputed"),
    ]
    assert sorted(saved()[6:]) == [("8", "confirmed", "tech", "audit"), ("9", "confirmed", "tech", "audit")]
    assert all(
        text in out for text in ("1 of 9", "Money", "← answer key", "not a choice", "8 verdicts saved")
    )
    assert listed(work) == [("disputed", "7")]


def test_the_running_estimate_is_the_one_that_test_reports(work, review):
    project(work, *(f"tech 0.9 {n}" for n in range(50)))
    out = review("\n\n\nother\n", "--limit", 4)
    low, high = work.hunch("test", "triage.yml", "--json").json["judgments"]["triage"]["questions"]["team"][
        "accuracy"
    ]["ci"]
    assert f"75.0% of the time (95%: {100 * low:.1f}–{high:.1%})" in out


def test_undo_returns_to_the_card_and_keeps_the_history(work, review):
    project(work, ("tech 0.9", "billing"), ("tech 0.8", "billing"), ("tech 0.7", "billing"))
    review("1\nu\nbilling\ns\nu\na\nq\n")
    assert saved() == [("1", "key_right", "billing", "disputed"), ("2", "ambiguous", "", "disputed")]
    assert "undid #2" in work.hunch("review", "triage.yml", "--undo", "--reviewer", "sam").out
    history = [line.verdict for line in read_reviews(Path("triage.reviews.csv")).history]
    assert history == ["model_right", "undo", "key_right", "ambiguous", "undo"]
    assert "no verdict" in work.hunch("review", "triage.yml", "--undo", "--reviewer", "kim", code=1).err


def test_search_finds_an_option_by_name_or_description(work, review):
    criteria = {f"topic_{n}": f"About number {n}" for n in range(40)} | {"lost_card": "It was stolen"}
    project(work, "topic_1 0.9", "topic_2 0.9", criteria=criteria)
    review("/zebra\n/card lost\n1\n/stolen\n1\n")
    assert [label for _, _, label, _ in saved()] == ["lost_card"] * 2


@pytest.mark.parametrize(("options", "typed"), [("12345", "2"), ("abc", "a"), (["x|y", "010", "z"], "x|y")])
def test_an_option_named_like_a_key_means_itself(work, review, options, typed):
    project(work, f"{options[-1]} 0.9", criteria=dict.fromkeys(options))
    review(f"{typed}\n")
    assert saved() == [("1", "labeled", typed, "audit")]
    assert listed(work) == []


def test_against_puts_the_differences_first(work, review):
    project(work, "billing 0.9", "tech 0.9", ("other 0.9", "tech"), "tech 0.8")
    work.spec(file="old.yml", questions={"team": THREE | {"instructions": "Reworded?"}})
    assert listed(work, "--against", "old.yml") == [*(("shadow", n) for n in "234"), ("audit", "1")]
    review("tech\nbilling\nb\n", "--against", "old.yml")
    assert [verdict for _, verdict, _, _ in saved()] == ["spec_right", "against_right", "both_ok"]


def test_a_verdict_for_an_option_that_is_gone_is_not_saved(work, review):
    project(work, "tech 0.9")
    work.spec(file="old.yml", questions={"team": TEAM | {"criteria": {"bugs": "Bugs", "other": "The rest"}}})
    assert "not saved: bugs is not an option" in review("bugs\n", "--against", "old.yml")
    assert saved() == []


def test_logged_traffic_can_be_reviewed(work, review):
    project(work, "tech 0.9")
    hunch.judge("triage.yml", text="other 0.8 live", log=True)
    assert "other 0.8 live" in review("\n", "--traffic")
    assert [line[1:] for line in saved()] == [("confirmed", "other", "audit")]


def test_a_card_shows_redacted_text_that_cannot_drive_the_terminal(work, review):
    work.rows(["tech 0.9 a@example.com \x1b[2J"])
    work.spec(questions={"team": THREE}, redact=["emails"])
    for out in (review("q\n"), review("", "--list")):
        assert "a@example.com" not in out and "\\x1b[2J" in out


def test_verdicts_that_no_longer_apply_are_counted(work, review):
    project(work, "tech 0.9", "other 0.9", "tech 0.8")
    review("\n\n\n")
    project(work, "tech 0.8", "other 0.9", "tech 0.9 edited", criteria={"tech": "Bugs", "misc": "The rest"})
    assert sorted(row for _, row in listed(work)) == ["2", "3"]
    assert "gone: 2 verdicts" in review("", "--list")


def test_a_verdict_hits_only_the_row_shown(work):
    project(work, ("tech 0.9", "billing"), ("tech 0.8", "billing"))
    ours, theirs = open_queue(), open_queue()
    first, second = ours.listing().items
    verdict = theirs.record(first, first.pick("tech"), "kim")
    with pytest.raises(NotOfferedError):
        ours.record(first, first.pick("billing"), "sam")
    with pytest.raises(NotOfferedError):
        ours.find("team", second.row_id, second.state_hash, "audit")
    ours.undo(verdict)
    with pytest.raises(NotOfferedError):
        ours.undo(verdict)
    project(work, ("tech 0.9 edited", "billing"))
    with pytest.raises(NotOfferedError):
        open_queue().record(first, first.pick("tech"), "sam")
    assert saved() == []


def test_a_double_click_saves_one_verdict(work):
    project(work, *(f"tech 0.9 {n}" for n in range(5)))
    queue = open_queue()

    def click(item):
        with suppress(NotOfferedError):
            queue.record(item, item.agreement, "sam")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(click, [item for item in queue.listing().items for _ in range(4)]))
    assert sorted(line.row_id for line in read_reviews(queue.path).history) == list("12345")


def test_without_a_session_only_stored_answers_are_queued(work, jev):
    project(work, "tech 0.9")
    work.hunch("run", "triage.yml")
    project(work, "tech 0.9", "tech 0.8")
    for stratified in (False, True):
        assert [item.row_id for item in open_queue(False, stratified=stratified).listing().items] == ["1"]
    assert jev.received == 1


def test_stratified_draws_keep_their_order_and_record_their_chance(work, review):
    project(work, *((f"tech {0.5 + n / 200}", ["tech", "other", ""][n % 3]) for n in range(100)))
    drawn = listed(work, "--stratified", "--audit", 20)[:20]
    assert {kind for kind, _ in drawn} == {"audit"} and {int(row) % 3 for _, row in drawn} == {0, 1, 2}
    review("tech\n" * 8, "--stratified")
    assert listed(work, "--stratified", "--audit", 20)[:12] == drawn[8:]
    standing = read_reviews(Path("triage.reviews.csv")).standing
    assert [each.row_id for each in standing] == [row for _, row in drawn[:8]]
    assert all(0 < each.chance < 0.03 for each in standing)


def test_a_union_offers_every_branchs_options(work, review):
    work.rows([{"id": 1, "text": "x 0.9", "side": "l"}, {"id": 2, "text": "z 0.9", "side": "r"}])
    for side, options in (("l", "xy"), ("r", "zw")):
        team = TEAM | {"criteria": dict.fromkeys(options)}
        work.spec(f"of_{side}", where=f"side == '{side}'", questions={"team": team})
    work.spec("both", union=["of_l", "of_r"], question="team")
    assert "--node" in work.hunch("review", ".", "--list", code=1).err
    review("w\nw\n", "--node", "both", path=".")
    work.hunch("run", ".")
    out = work.hunch("export", ".", "-", "--node", "both", "--reviewed").out
    assert [(row["team"], row["team_model"]) for row in csv.DictReader(io.StringIO(out))] == [
        ("w", "x"), ("w", "z")
    ]  # fmt: skip


def test_export_applies_the_verdicts(work, review):
    project(work, ("tech 0.6", "billing"), ("tech 0.55", "billing"), ("tech 0.5", "billing"), "tech 0.9")
    review("billing\nb\na\n")
    work.hunch("run", "triage.yml")
    out = work.hunch("export", "triage.yml", "-", "--reviewed").out
    columns = ("team", "team_p", "team_route", "team_model", "team_verdict")
    assert [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(out))] == [
        ("billing", "1.0", "act", "tech", "key_right"),
        ("tech", "1.0", "act", "tech", "both_ok"),
        ("tech", "0.5", "review", "tech", "ambiguous"),
        ("tech", "0.9", "act", "tech", ""),
    ]


def test_export_updates_a_multi_and_the_chance_of_yes(work, review):
    work.rows(["any 0.9"])
    work.spec(questions={"topics": TOPICS, "urgent": URGENT})
    review("no\nyes\nno\n")
    work.hunch("run", "triage.yml")
    row = json.loads(work.hunch("export", "triage.yml", "-", "--reviewed", "--format", "jsonl").out)
    assert (row["topics"], row["urgent"], row["urgent_pyes"]) == ("login", "no", 0)


def fill_in(path, verdicts, separator=",", encoding="utf-8"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"verdict": verdicts.get(row["row_id"], "")} for row in csv.DictReader(file)]
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(reversed(rows))


def test_the_queue_goes_to_a_spreadsheet_and_back(work):
    project(work, ("tech 0.9 é", "billing"), ("tech 0.8", "billing"), "tech 0.7", "tech 0.75", "tech 0.95")
    work.hunch("review", "triage.yml", "--export", "queue.csv")
    assert "exists" in work.hunch("review", "triage.yml", "--export", "queue.csv", code=1).err
    fill_in(work.path / "queue.csv", {"1": " Billing", "2": "both", "3": "OK", "4": "other"}, ";", "cp1252")
    project(work, ("tech 0.9 é", "billing"), ("tech 0.8", "billing"), "tech 0.7", "tech 0.75 edited")
    report = work.hunch("review", "triage.yml", "--import", "queue.csv", "--json").json
    assert (report["saved"], report["blank"], report["changed"]) == (3, 1, 1)
    assert sorted(saved()) == [
        ("1", "key_right", "billing", "disputed"),
        ("2", "both_ok", "tech|billing", "disputed"),
        ("3", "confirmed", "tech", "audit"),
    ]
    assert "3 already saved" in work.hunch("review", "triage.yml", "--import", "queue.csv").out


def test_a_workbook_keeps_its_text_and_each_draws_chance(work):
    project(work, "010 0.9", criteria={"010": "", "10": ""})
    work.hunch("review", "triage.yml", "--stratified", "--export", "queue.xlsx")
    cells = {
        name: cell for name, (cell,) in next(open_file(work.path / "queue.xlsx").batches()).columns.items()
    }
    assert cells["text"] == "010 0.9"
    write_rows(work.path / "filled.xlsx", list(cells), [[list((cells | {"verdict": "ok"}).values())]])
    work.hunch("review", "triage.yml", "--import", "filled.xlsx")
    (verdict,) = read_reviews(Path("triage.reviews.csv")).standing
    assert (verdict.labels, verdict.chance) == (("010",), 1)


@pytest.mark.parametrize(("typed", "message"), [("biling", "did you mean 'billing'"), ("ok", "no verdict")])
def test_one_bad_verdict_in_a_spreadsheet_saves_nothing(work, typed, message):
    project(work, ("tech 0.9", "billing"), "tech 0.8")
    work.hunch("review", "triage.yml", "--export", "queue.csv")
    fill_in(work.path / "queue.csv", {"1": typed, "2": "ok"})
    error = work.hunch("review", "triage.yml", "--import", "queue.csv", code=1).err
    assert "queue.csv, line 3" in error and message in error
    assert saved() == []


def test_single_keys_at_a_terminal(work):
    project(work, ("tech 0.9", "billing"), ("tech 0.8", "tech"))
    ours, theirs = pty.openpty()
    process = work.start("review", "triage.yml", stdin=theirs, stdout=theirs)

    def press(keys, after):
        screen = ""
        while after not in screen:
            assert select.select([ours], [], [], 30)[0], screen
            screen += os.read(ours, 65536).decode(errors="replace")
        while after != "words" and not in_raw_mode(theirs):
            time.sleep(0.01)
        os.write(ours, keys.encode())

    try:
        press("1", after="q quit")
        press("u", after="saved #1")
        press("/", after="undid #1")
        press("money\n", after="words")
        press("1", after="q quit")
        press("a", after="saved #1")
        press("q", after="last card")
        assert process.wait(30) == 0
    finally:
        process.kill()
        process.communicate()
        os.close(ours)
        os.close(theirs)
    assert saved() == [("1", "key_right", "billing", "disputed"), ("2", "ambiguous", "", "audit")]


def in_raw_mode(terminal):
    return not termios.tcgetattr(terminal)[3] & termios.ICANON
