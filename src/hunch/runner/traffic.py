"""Logged traffic: rows as `judge` keeps them, and as the source of a job."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from hunch.errors import UsageError
from hunch.rows.base import Source
from hunch.rows.spool import SpooledSource
from hunch.runner.setup import Setup
from hunch.spec.judgments import OWN_COLUMNS, stored_columns
from hunch.spec.lint import names_used
from hunch.spec.model import Judgment, Project
from hunch.spec.redaction import redactor_for
from hunch.store.traffic import row_hash
from hunch.values import JsonText


def redacted_row(project: Project, row: Mapping[str, str]) -> dict[str, str]:
    """Every field, sent or not, without what any of the project's judgments would remove."""
    rules = dict.fromkeys(rule for judgment in project.judgments.values() for rule in judgment.redact)
    redactor = redactor_for(tuple(rules))
    if not redactor:
        return dict(row)
    redacted = {name: redactor.text(cell) for name, cell in row.items()}
    sent = {name for each in project.judgments.values() if each.state for name in each.state.columns}
    for key in {root.key or "id" for root in project.roots} - sent:
        # An id that looks like a secret must still tell its row from others, so that it can be forgotten.
        if redacted.get(key) != row.get(key):
            redacted[key] = f"h{row_hash(row[key])}"
    return redacted


def log_row(setup: Setup, roots: Iterable[Judgment], redacted: Mapping[str, str]) -> None:
    text = json.dumps({name: _logged(cell) for name, cell in redacted.items()}, ensure_ascii=False)
    setup.store.traffic.add({root.name for root in roots}, text)


def _logged(cell: str) -> Any:
    # A nested value stays one, so that a later spec's rules can reach inside it.
    if type(cell) is JsonText and cell[0] in "[{":
        return json.loads(cell)
    return cell.replace("\r\n", "\n").replace("\r", "\n")


def traffic_sources(setup: Setup, roots: Sequence[Judgment]) -> dict[str, Source]:
    traffic, project = setup.store.traffic, setup.project
    names = {name for root in roots for name in names_used(project, root.name)}
    # An application may pass along a field that is named like an answer. Unless it is read, it is left out.
    ours = {column for judgment in project.judgments.values() for column, _ in stored_columns(judgment)}
    dropped = ours.union(OWN_COLUMNS) - names
    read = {name for each in project.judgments.values() if each.state for name in each.state.columns}
    shared: dict[tuple[str, ...], Source] = {}
    sources = {}
    for root in roots:
        hashes, key = traffic.hashes(root.name), root.key or "id"
        if not hashes:
            others = traffic.judgments()
            hint = f"it has traffic for {', '.join(others)}" if others else "`judge(..., log=True)` logs it"
            raise UsageError(f"no traffic is logged for {root.name} in {setup.store.name}; {hint}")
        rows = _records(traffic.rows(root.name, hashes), key, key in read, dropped)
        source = SpooledSource(f"the traffic of {root.name}", enumerate(rows, 1), {key, *names})
        # Roots that were logged together share a source, so that a union sees each row once.
        sources[root.name] = shared.setdefault((key, *hashes), source)
    return sources


def _records(
    logged: Iterable[tuple[str, str]], key: str, key_is_sent: bool, dropped: Collection[str]
) -> Iterator[dict[str, Any]]:
    """Each row with an id of its own. Traffic may have none, or repeat one with other text."""
    seen: set[str] = set()
    for rhash, text in logged:
        row = {name: value for name, value in json.loads(text).items() if name not in dropped}
        given = "" if row.get(key) is None else str(row[key])
        if not given.strip():
            row[key] = traffic_id(given, rhash)
        elif given not in seen:
            seen.add(given)
        elif key_is_sent:
            # Another id would be another question, so the first row stands for the rest.
            continue
        else:
            row[key] = traffic_id(given, rhash)
        yield row


def traffic_id(given: str, rhash: str) -> str:
    """For a logged row that has no id, or one that repeats."""
    return f"{given}-t{rhash}" if given.strip() else f"t{rhash}"
