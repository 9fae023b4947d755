"""Finding all that a store keeps about some rows, and erasing it.

Answers are filed under a hash of a row's text, so they are found through the places that still have the
text or the hash: the source, the tables and the logged traffic.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from hunch.errors import UsageError, did_you_mean
from hunch.runner.batch import Batch
from hunch.runner.checks import open_sources
from hunch.runner.pipeline import Pipeline
from hunch.runner.reading import Reader
from hunch.runner.setup import Setup
from hunch.runner.traffic import redacted_row, traffic_id
from hunch.spec.columns import key_column
from hunch.spec.lint import names_used
from hunch.spec.model import DERIVED_KEY, Judgment
from hunch.store import care
from hunch.store.answers import address_of
from hunch.store.tables import Table
from hunch.values import cell_text


class Forgotten(Struct, kw_only=True):
    store: str
    answers: int
    # Rows, by table.
    tables: dict[str, int]
    traffic: int
    # Files that are the user's own and may still hold the rows. They are not changed.
    left: list[str]
    warnings: list[str] = field(default_factory=list)
    deleted: bool = False

    @property
    def has_any(self) -> bool:
        return bool(self.answers or self.tables or self.traffic)


class Forgetting:
    """The rows whose key is one of `ids`, or whose column has one of the values that `matches` gives it."""

    def __init__(self, setup: Setup, ids: Collection[str], matches: Mapping[str, Collection[str]]) -> None:
        self._setup, self._store, self._project = setup, setup.store, setup.project
        self._ids, self._matches = set(ids), matches
        self._pipeline = Pipeline(setup.project, setup.store)
        self._columns_seen: set[str] = set()
        self._left: list[str] = []
        self._warnings: list[str] = []
        # What has been found.
        self._found_ids = set(ids)
        self._digests: set[bytes] = set()
        self._hunch_ai_keys: set[str] = set()
        self._traffic: set[str] = set()
        self._rows: dict[str, tuple[Table, str, set[str]]] = {}

        own_tables = self._own_tables()
        self._search_sources()
        for root in self._project.roots:
            key = root.key or "id"
            self._ids |= {
                logged
                for each in self._found_ids
                if (logged := redacted_row(self._project, {key: each})[key]) != each
            }
            self._search_traffic(root)
        for table, key, _ in own_tables:
            self._search_table(table, key, own=True)
        for column in matches.keys() - self._columns_seen:
            hint = did_you_mean(column, self._columns_seen)
            raise UsageError(f"no source, table or logged row of this project has a column {column!r}{hint}")
        for root in self._project.roots if self._digests else ():
            self._search_logged_copies(root)
        self._search_copies(own_tables)
        self._refuse_redacted_matches()

    def _refuse_redacted_matches(self) -> None:
        for column, values in self._matches.items():
            if any(redacted_row(self._project, {"": value})[""] != value for value in values):
                warning = f"the store holds {column} only redacted, so rows that are in no source cannot be found by it"
                if not self.report().has_any:
                    raise UsageError(f"{warning}; use --id, or another column")
                self._warnings.append(warning)

    def report(self) -> Forgotten:
        store = self._store
        reviews = [each.reviews for each in self._project.judgments.values()]
        return Forgotten(
            store=store.name,
            answers=care.count_answers(store, self._digests, self._hunch_ai_keys),
            tables={name: len(ids) for name, (_, _, ids) in sorted(self._rows.items())},
            traffic=len(self._traffic),
            left=[*self._left, *(str(file) for file in reviews if file and file.exists())],
            warnings=self._warnings,
        )

    def erase(self) -> None:
        # Answers go first: if this is interrupted, the rows that lead to them are still there to be found.
        database = self._store.database
        care.forget_answers(self._store, self._digests, self._hunch_ai_keys)
        self._store.traffic.delete(self._traffic)
        for table, key, ids in self._rows.values():
            database.delete(table.name, key, ids)
        database.compact()

    def _selected(self, columns: Mapping[str, Sequence[Any]], key: str) -> list[int]:
        self._columns_seen.update(columns)
        wanted = [(key, self._ids), *self._matches.items()]
        return sorted(
            {
                row
                for name, values in wanted
                for row, cell in enumerate(columns.get(name, ()))
                if cell in values
            }
        )

    def _add_states(self, root: Judgment, rows: Batch) -> None:
        for name, judged in self._pipeline.judge(rows, {}, [root.name], presume=True).items():
            self._digests.update(
                judged.digests, *(sent.digests for sent in (judged.demonstrated or {}).values())
            )
            for bound in self._pipeline.steps[name].questions if name in self._pipeline.steps else ():
                keys = (bound.engine.hunch_ai_key(state, bound.question) for state in judged.states)
                self._hunch_ai_keys.update(filter(None, keys))

    def _search_sources(self) -> None:
        sources, unreadable = open_sources(self._project, self._project.roots, self._setup.options.source)
        self._warnings += [f"not searched: {finding.message}" for finding in unreadable]
        for name, source in sources.items():
            root = self._project.judgments[name]
            reader = Reader(source, root)
            for batch in reader.batches():
                if selected := self._selected(batch.columns, reader.key):
                    rows = self._filled(root, batch.take(selected))
                    self._found_ids.update(rows.columns[reader.key])
                    self._add_states(root, rows)
                    self._left += [source.name] if source.name not in self._left else []

    def _filled(self, root: Judgment, rows: Batch) -> Batch:
        blank = dict.fromkeys(names_used(self._project, root.name), ("",) * rows.size)
        return Batch(rows.size, {**blank, **rows.columns}, rows.carried)

    def _logged(self, root: Judgment) -> Iterator[tuple[Sequence[str], Batch]]:
        for batch in self._store.traffic.everything(root.name):
            rows = [json.loads(text) for _, text in batch]
            names = {name for row in rows for name in row}
            columns: dict[str, Sequence[Any]] = {n: [cell_text(row.get(n)) for row in rows] for n in names}
            yield [rhash for rhash, _ in batch], Batch(len(rows), columns)

    def _search_traffic(self, root: Judgment) -> None:
        key = root.key or "id"
        for hashes, rows in self._logged(root):
            selected = set(self._selected(rows.columns, key))
            given = rows.columns.get(key) or [""] * rows.size
            made = list(map(traffic_id, given, hashes))
            selected.update(row for row, name in enumerate(made) if name in self._ids)
            self._traffic.update(hashes[row] for row in selected)
            self._found_ids.update(name for row in selected for name in (given[row], made[row]) if name)
            self._add_states(root, self._filled(root, rows.take(sorted(selected))))

    def _own_tables(self) -> list[tuple[Table, str, str]]:
        """(table, key column, variant) for every way in which the project's judgments were run."""
        tables, found = self._store.tables, []
        for judgment in self._project.judgments.values():
            usual = self._setup.place(judgment, own_source=True)
            others = [p for p in tables.places() if (p.folder, p.judgment) == (usual.folder, usual.judgment)]
            for place in {each.variant: each for each in [usual, *others]}.values():
                if (table := tables.find(place)) and (key := self._key_of(table)):
                    found.append((table, key, place.variant))
        return found

    def _key_of(self, table: Table) -> str | None:
        keys = [key_column(each, table.columns) for each in self._project.judgments.values()]
        return next((key for key in (*keys, "id", DERIVED_KEY) if key in table.columns), None)

    def _search_table(self, table: Table, key: str, own: bool, certain: Collection[str] = ()) -> None:
        """Outside the project's tables, an id alone proves nothing: the row must also have the same text."""
        keys = [column for column in table.columns if column.endswith("_key")]
        names = list(dict.fromkeys([key, *keys, *(name for name in self._matches if name in table.columns)]))
        self._columns_seen.update(table.columns if own else ())
        ids = set()
        for rows in self._store.tables.read(table, names):
            columns = dict(zip(names, zip(*rows)))
            selected = set(self._selected(columns, key) if own else ())
            for row, name in enumerate(columns[key]):
                if row not in selected and name not in self._found_ids:
                    continue
                cells = [columns[column][row] or "" for column in keys]
                digests = {address[1] for cell in cells if (address := address_of(cell))}
                same_text = digests & self._digests or self._hunch_ai_keys.intersection(cells)
                if row in selected or name in certain or same_text:
                    ids.add(name)
                    self._digests |= digests
                    self._hunch_ai_keys.update(cell for cell in cells if len(cell) == 64)
        self._add_rows(table, key, ids)

    def _add_rows(self, table: Table, key: str, ids: set[str]) -> None:
        if ids:
            self._found_ids |= ids
            self._rows.setdefault(table.name, (table, key, set()))[2].update(ids)
            self._hunch_ai_keys |= self._store.runs.hunch_ai_keys(table.name, ids)

    def _search_logged_copies(self, root: Judgment) -> None:
        """The same text where it was logged without an id, or with the matching column redacted."""
        for hashes, rows in self._logged(root):
            given = rows.columns.get(root.key or "id") or [""] * rows.size
            rows = self._filled(root, rows)
            rows.carried["logged"] = list(zip(hashes, given))
            alike = rows.take([row for row, name in enumerate(given) if not name or name in self._found_ids])
            judged = self._pipeline.judge(alike, {}, [root.name], presume=True)[root.name]
            for (rhash, name), digest in zip(judged.rows.carried["logged"], judged.digests):
                if digest in self._digests:
                    self._traffic.add(rhash)
                    self._found_ids.add(traffic_id(name, rhash))

    def _search_copies(self, own_tables: Sequence[tuple[Table, str, str]]) -> None:
        """The same rows where they cannot be selected: redacted, or under other specs."""
        for table in self._store.tables.all():
            if key := self._key_of(table):
                self._search_table(table, key, own=False)
        # A union has no answers to know its rows by, and a state may hold another engine's upstream answer.
        # Both follow the tables that were written with them.
        for table, key, variant in own_tables:
            beside = [self._rows.get(other.name) for other, _, each in own_tables if each == variant]
            ids = {name for found in beside if found and found[1] == key for name in found[2]}
            self._search_table(table, key, own=False, certain=ids)
