"""A PostgreSQL database as the store, shared by many hosts."""

import os
import pickle
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from hunch.errors import StoreError, needing
from hunch.store.database import (
    FORMAT_LOCK,
    LOCK_WAIT_SECONDS,
    READ_ROWS,
    Connection,
    Database,
    Drafting,
    Layout,
    quoted,
)
from hunch.store.postgres_pool import RawConnection, server_at
from hunch.store.schema import VERSION, format_of, migrate

with needing("postgres"):
    import psycopg
    from psycopg.sql import Literal

T = TypeVar("T")

# Sets our advisory locks apart from those of other programs: "hnch".
_LOCK_SPACE = 0x686E6368
_NAME_BYTES = 63
_SYSTEM_COLUMNS = {"", "cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"}
# A plan that is kept compares a long list of values with each row one by one, so those are planned afresh.
_PREPARED_VALUES = 50
_OWN_SCHEMA = "relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
_MARK_OR_QUOTED = re.compile(r"""\?|"[^"]*"|'[^']*'""")


class Postgres(Database):
    dialect: ClassVar[Mapping[str, str]] = {
        "blob": "BYTEA",
        "real": "DOUBLE PRECISION",
        "clustered": "",
        "rowid": ", rowid BIGINT GENERATED ALWAYS AS IDENTITY",
        "now": "extract(epoch FROM clock_timestamp())::float8",
        "joined": "string_agg",
        # Or a plan that was made while the table was small would go on to read all of it.
        "one_by_one": "LATERAL (SELECT question, answer FROM {} OFFSET 0) AS found",
        "as_written": "ORDER BY ctid",
        "by_number": "coalesce(substring({0}::text FROM '^ *[-+]?[0-9]{{1,18}}')::bigint, 0), "
        '{0}::text COLLATE "C"',
    }

    def __init__(self, url: str, folder: Path) -> None:
        self._server = server_at(url)
        self.name = self._server.name
        self.folder = folder

    def exists(self) -> bool:
        return True

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._run(lambda raw: _Connection(raw).execute(sql, values).fetchall())

    def stream(self, sql: str, values: Sequence[Any] = ()) -> Iterator[list[Any]]:
        self._server.open(self._prepare)
        with (
            self._server.connection() as raw,
            raw.transaction(),
            psycopg.RawServerCursor(raw, "hunch") as cursor,
        ):
            cursor.execute(_numbered(sql), values, binary=True)
            while rows := cursor.fetchmany(READ_ROWS):
                yield rows

    def write(self, work: Callable[[Connection], T], locks: Collection[int] = ()) -> T:
        return self._run(lambda raw: _in_transaction(raw, work, locks))

    def drafting(self) -> AbstractContextManager[Drafting]:
        return nullcontext(self)

    def draft(self, layout: Layout) -> "_Draft":
        return _Draft(self, layout)

    def identifier(self, name: str) -> str:
        return quoted(_fitted(name))

    def has_table(self, name: str) -> bool:
        sql = f"SELECT 1 FROM pg_class WHERE {_OWN_SCHEMA} AND lower(relname::text) = lower(?::text)"
        return bool(self.query(sql, (_fitted(name),)))

    def layout(self, table: str) -> Layout:
        return self._run(lambda raw: _layout(_Connection(raw), table))

    def root_of(self, folder: Path) -> Path:
        if root := os.environ.get("HUNCH_ROOT"):
            return Path(root).expanduser().resolve()
        return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder.parent)

    def size(self) -> int:
        sql = f"SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE {_OWN_SCHEMA} AND relkind = 'r'"
        return int(self.query(sql)[0][0])

    def compact(self) -> None:
        names = [name for (name,) in self.query("SELECT name FROM _hunch_tables") if self.layout(name)]
        tables = ", ".join(map(self.identifier, ["_hunch_answers", "traffic", *names]))
        self._run(lambda raw: raw.execute(f"VACUUM (ANALYZE) {tables}".encode()))

    def _run(self, work: Callable[[RawConnection], T]) -> T:
        self._server.open(self._prepare)
        return self._server.run(work)

    def _prepare(self, raw: RawConnection) -> None:
        def version(connection: Connection) -> int:
            return format_of(connection, self.name) if _layout(connection, "_hunch_format") else 0

        if version(_Connection(raw)) < VERSION:
            # Another host may do it while this one waits for the lock.
            _in_transaction(raw, lambda each: migrate(each, version(each), self.dialect), [FORMAT_LOCK])


class _Connection:
    def __init__(self, raw: RawConnection) -> None:
        self.raw = raw

    def execute(self, sql: str, values: Sequence[Any] = (), /) -> psycopg.RawCursor[Any]:
        prepare = 0 < len(values) <= _PREPARED_VALUES
        return psycopg.RawCursor(self.raw).execute(_numbered(sql), values, prepare=prepare, binary=True)

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> None:
        if rows := list(rows):
            psycopg.RawCursor(self.raw).executemany(_numbered(sql), rows)


class _Draft:
    """Rows wait in a local file, so that a restart of the server cannot lose them."""

    def __init__(self, database: Postgres, layout: Layout) -> None:
        self._database = database
        self._layout = layout
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches = 0

    def append(self, rows: Iterable[Sequence[Any]]) -> None:
        try:
            pickle.dump(list(rows), self._file)
        except OSError as error:
            raise StoreError(
                f"cannot write a temporary file: {error}; TMPDIR chooses their folder"
            ) from error
        self._batches += 1

    def replace(self, connection: _Connection, table: str) -> None:
        name = self._database.identifier(table)
        if list(_layout(connection, table).items()) == list(self._layout.items()):
            # The table itself stays, and with it users' grants, indexes and views.
            connection.execute(f"TRUNCATE {name}")
        else:
            self._create(connection, name)
        self._file.seek(0)
        with connection.raw.cursor().copy(f"COPY {name} FROM STDIN (FORMAT BINARY)".encode()) as copy:
            copy.set_types(["float8" if number else "text" for number in self._layout.values()])
            for _ in range(self._batches):
                for row in _storable(pickle.load(self._file), self._layout):
                    copy.write_row(row)

    def _create(self, connection: _Connection, name: str) -> None:
        connection.execute(f"DROP TABLE IF EXISTS {name}")
        connection.execute(f"CREATE TABLE {name} ({self._database.definition(self._layout)})")
        for column in self._layout:
            if _fitted(column) != column:
                whole = Literal(column).as_string(connection.raw)
                connection.execute(f"COMMENT ON COLUMN {name}.{self._database.identifier(column)} IS {whole}")

    def discard(self) -> None:
        self._file.close()


def _in_transaction(raw: RawConnection, work: Callable[[Connection], T], locks: Collection[int]) -> T:
    # One round trip. The idle limit frees the locks of a host that vanished while it held them.
    start = [
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'",
        "SET LOCAL idle_in_transaction_session_timeout = '60s'",
        *(f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, {lock})" for lock in sorted(locks)),
    ]
    try:
        raw.execute(";".join(start).encode(), prepare=False)
        result = work(_Connection(raw))
        raw.commit()
    except BaseException:
        # The server rolls back, whatever state an interrupt left the connection in.
        raw.close()
        raise
    return result


def _layout(connection: Connection, table: str) -> Layout:
    columns = connection.execute(
        f"""SELECT attname::text, col_description(attrelid, attnum), atttypid = 'float8'::regtype
        FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
        WHERE {_OWN_SCHEMA} AND relname = ? AND attnum > 0 AND NOT attisdropped ORDER BY attnum""",
        (_fitted(table),),
    ).fetchall()
    return {note if note and _fitted(note) == name else name: number for name, note, number in columns}


def _fitted(name: str) -> str:
    """A name that PostgreSQL would cut short or refuse gets a stand-in. A column's comment keeps the whole."""
    encoded = name.encode()
    if len(encoded) <= _NAME_BYTES and name not in _SYSTEM_COLUMNS:
        return name
    return f"{encoded[: _NAME_BYTES - 9].decode(errors='ignore')}_{sha256(encoded).hexdigest()[:8]}"


def _storable(rows: list[Sequence[Any]], layout: Layout) -> list[Sequence[Any]]:
    """PostgreSQL's text cannot hold NUL, so it gets the symbol for it."""
    texts = (cells for cells, number in zip(zip(*rows), layout.values()) if not number)
    if not any("\0" in "".join(filter(None, cells)) for cells in texts):
        return rows
    return [[cell.replace("\0", "␀") if isinstance(cell, str) else cell for cell in row] for row in rows]


@lru_cache(maxsize=64)
def _numbered(sql: str) -> bytes:
    numbers = count(1)
    return _MARK_OR_QUOTED.sub(
        lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql
    ).encode()
