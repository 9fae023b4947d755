"""Reading what a run wrote: its table, and the story of one row's answers. Nothing here asks or creates."""

import json
import time
from typing import Any

from msgspec import Struct

from hunch.answers import raw_answer
from hunch.errors import NoResultsError, UsageError
from hunch.runner.setup import Setup
from hunch.spec.columns import BRANCH, ERROR, key_column, question_columns
from hunch.spec.model import Judgment
from hunch.spec.state import StateBuilder, state_hash
from hunch.store import Store
from hunch.store.answers import address_of
from hunch.store.runs import Run
from hunch.store.tables import Table
from hunch.values import cell_text


class Shown(Struct, frozen=True, kw_only=True):
    table: str
    store: str
    run: Run
    # The spec has changed since the run.
    stale: bool
    key: str
    # The columns that the first rows are listed by; empty for one row in full.
    listed: list[str] = []
    rows: list[dict[str, Any]]
    answers: dict[str, "AnswerStory"] = {}


class AnswerStory(Struct, frozen=True, kw_only=True):
    key: str
    # What was sent. None where it can no longer be told.
    state: Any
    question: Any
    probabilities: dict[str, float]
    engine: str
    # As the service named it.
    model: str
    tokens: float
    cost: float | None
    truncated: bool
    answered_at: str


def stored_table(setup: Setup, judgment: Judgment) -> Table:
    tables, place = setup.store.tables, setup.place(judgment)
    if table := tables.find(place):
        return table
    others = [variant or "no flags" for variant in tables.variants(place) if variant != place.variant]
    hint = f" (it was run with: {'; '.join(others)}; pass the same here)" if others else ""
    folders = sorted({each.folder for each in tables.places() if each.judgment == judgment.name})
    if folders and place.folder not in folders:
        hint = f" (this spec's folder is known there as {place.folder!r}; the name has a table for {folders})"
    raise NoResultsError(f"{judgment.name} has no table in {setup.store.name}: `hunch run` writes it{hint}")


def current_table(setup: Setup, judgment: Judgment) -> Table:
    """The table, provided that the spec as it now stands wrote it."""
    table = stored_table(setup, judgment)
    if table.run.spec_hash != judgment.spec_hash:
        raise NoResultsError(
            f"{judgment.name} has changed since its table was written (run {table.run.run_id}): "
            "`hunch run` brings the table up to date"
        )
    return table


def show_table(setup: Setup, judgment: Judgment, *, limit: int = 20, row_id: str | None = None) -> Shown:
    if limit < 1:
        raise UsageError(f"--limit is {limit}; it must be 1 or more")
    table, tables = stored_table(setup, judgment), setup.store.tables
    key = key_column(judgment, table.columns)
    key = key if key in table.columns else table.columns[0]
    listed, answers = [], {}
    if row_id is None:
        rows = tables.first_rows(table, key, limit)
        state = judgment.state.columns[:1] if judgment.state else ()
        answered = [c for q in judgment.questions for c in question_columns(q) if c != f"{q.name}_pyes"]
        listed = [c for c in dict.fromkeys([key, *answered, BRANCH, ERROR, *state]) if c in table.columns]
    elif row := tables.row(table, key, row_id):
        rows, answers = [row], _stories(setup, judgment, row, key)
    else:
        raise NoResultsError(f"the table {table.name} has no row whose {key} is {row_id!r}")
    return Shown(
        table=table.name,
        store=setup.store.name,
        run=table.run,
        stale=table.run.spec_hash != judgment.spec_hash,
        key=key,
        listed=listed,
        rows=rows,
        answers=answers,
    )


def _stories(setup: Setup, judgment: Judgment, row: dict[str, Any], key: str) -> dict[str, AnswerStory]:
    if branch := setup.project.judgments.get(row.get(BRANCH, "")) if judgment.is_union else None:
        table = setup.store.tables.find(setup.place(branch))
        source = table and setup.store.tables.row(table, key, row[key])
        return _stories(setup, branch, source, key) if source else {}
    # A state is shown only if it hashes to the one that was sent.
    sent = {}
    if judgment.state and row.keys() >= set(judgment.state.columns):
        [state], [digest] = StateBuilder(judgment.state)(
            {c: [cell_text(row[c])] for c in judgment.state.columns}
        )
        sent[state_hash(digest)] = state
    stories = {}
    for name in (question.name for question in judgment.questions):
        address = address_of(row.get(f"{name}_key") or "")
        stored = address and setup.store.answers.get(address)
        if stored and (question := setup.store.answers.question(stored.question)):
            stories[name] = AnswerStory(
                key=row[f"{name}_key"],
                state=json.loads(sent.get(state_hash(stored.state), "null")),
                question=question.sent,
                probabilities=dict(zip(question.labels, stored.answer.probabilities)),
                engine=question.engine,
                model=stored.model,
                tokens=stored.tokens,
                cost=stored.cost,
                truncated=stored.truncated,
                answered_at=time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(stored.created_at)),
            )
    return stories


def stored_raw_answer(store: Store, key: str) -> dict[str, Any]:
    """The answer that a `_key` cell names, in the form that engines send."""
    address = address_of(key)
    stored = address and store.answers.get(address)
    if stored and (question := store.answers.question(stored.question)):
        return raw_answer(question.type, question.labels, stored.answer.probabilities, stored.answer.label)
    for text, _, _ in store.answers.hunch_ai_answers([key]).values():
        return dict(json.loads(text))
    raise NoResultsError(f"{store.name} has no answer with the key {key!r}")
