"""A SQLite file, made safe to share between threads, processes and forks."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from hunch.errors import StoreError
from hunch.store import database as seam
from hunch.store.database import (
    LOCK_WAIT_SECONDS,
    READ_ROWS,
    Database,
    Drafting,
    Layout,
    marks,
    quoted,
)
from hunch.store.schema import VERSION, format_of, migrate

T = TypeVar("T")

_FORK_WAIT_SECONDS = 5

Connection = sqlite3.Connection
# A longer statement takes more time to compile than it saves.
_CELLS_A_STATEMENT = 600


class SQLite(Database):
    """One writer at a time holds the whole file, so the locks that `write` names need nothing more."""

    dialect: ClassVar[Mapping[str, str]] = {
        "blob": "BLOB",
        "real": "REAL",
        "clustered": "WITHOUT ROWID",
        "rowid": "",
        "now": "(julianday('now') - 2440587.5) * 86400",
        "joined": "group_concat",
        "one_by_one": "{}",
        "as_written": "",
        "by_number": "CAST({0} AS INTEGER), {0}",
    }

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        self.folder = path.parent
        self._idle: list[Connection] = []
        self._open: list[Connection] = []
        self._drafting: list[Connection] = []
        _databases.add(self)
        weakref.finalize(self, _close_idle, self._idle, self._open)

    def exists(self) -> bool:
        return bool(self._open) or self.path.is_file()

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Every row of a query; none when the store has not been made yet."""
        # The cached `judge` path: a context manager would cost a tenth of the call.
        if not self._idle and not self.exists():
            return []
        connection = self._take()
        try:
            return connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error
        finally:
            self._idle.append(connection)

    def stream(self, sql: str, values: Sequence[Any] = ()) -> Iterator[list[Any]]:
        if not self.exists():
            return
        with self._connection() as connection, closing(connection.execute(sql, values)) as cursor:
            while rows := cursor.fetchmany(READ_ROWS):
                yield rows

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        connection = self._take()
        try:
            yield connection
        except sqlite3.Error as error:
            raise self._explained(error) from error
        finally:
            connection.rollback()
            self._idle.append(connection)

    def write(self, work: Callable[[seam.Connection], T], locks: Collection[int] = ()) -> T:
        with self._connection() as connection, _writing(connection):
            return work(connection)

    @contextmanager
    def drafting(self) -> Iterator[Drafting]:
        with self._connection() as connection:
            self._drafting.append(connection)
            try:
                yield _Drafting(self, connection)
            finally:
                self._drafting.remove(connection)

    def identifier(self, name: str) -> str:
        return quoted(name)

    def has_table(self, name: str) -> bool:
        return bool(self.query("SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE", (name,)))

    def layout(self, table: str) -> Layout:
        columns = self.query("SELECT name, upper(type) FROM pragma_table_info(?, 'main')", (table,))
        return {name: kind == "REAL" for name, kind in columns}

    def root_of(self, folder: Path) -> Path:
        return self.folder.parent

    def is_gone(self, location: str) -> bool:
        return not (self.folder.parent / location).exists()

    def size(self) -> int:
        pages = self.query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        return sum(size for (size,) in pages)

    def compact(self) -> None:
        self.query("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Leave the store as one file, unless it is in use."""
        _close_idle(self._idle, self._open)

    def _take(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        try:
            with _opening:
                connection = self._connect()
                self._open.append(connection)
                return connection
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error) from error

    def _connect(self) -> Connection:
        if not self.path.exists():
            create_private(self.path)
        # Reading a WAL file makes files beside it. Where that cannot be done, it is read as it stands.
        frozen = not os.access(self.folder, os.W_OK) and not Path(f"{self.path}-wal").exists()
        connection = sqlite3.connect(
            self.path.absolute().as_uri() + ("?immutable=1" if frozen else ""),
            uri=True,
            timeout=LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            if not frozen:
                _use_wal(connection)
            # In WAL mode this survives a killed process; only a power cut can cost the last moments.
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA cache_size = -32000")
            # A table that is replaced may hold text that is redacted now. Not every build does this by default.
            connection.execute("PRAGMA main.secure_delete = ON")
            # Drafts are written and read once, from end to end.
            connection.execute("PRAGMA temp.page_size = 32768")
            connection.execute("PRAGMA temp.cache_size = -64000")
            connection.execute("PRAGMA temp.secure_delete = OFF")
            # Saves a system call for each page. Mapped pages count as the process's memory, hence the limit.
            connection.execute("PRAGMA mmap_size = 100000000")
            connection.execute("PRAGMA journal_size_limit = 67108864")
            connection.execute("PRAGMA wal_autocheckpoint = 10000")
            if self._version(connection) < VERSION:
                with _writing(connection):
                    # Another process may have done it while this one waited for the lock.
                    migrate(connection, self._version(connection), self.dialect)
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: Connection) -> int:
        made = connection.execute("SELECT 1 FROM sqlite_master WHERE name = '_hunch_format'").fetchall()
        return format_of(connection, self.name) if made else 0

    def _explained(self, error: Exception) -> StoreError:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            advice = (
                "restore a copy, or move it away to start afresh; `sqlite3 .recover` may save its answers"
            )
        elif cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            advice = "free some disk space and run again; what was saved before is intact"
        else:
            advice = "HUNCH_STORE chooses another file"
        return StoreError(f"cannot use the store {self.name}: {error}; {advice}")


class _Drafting:
    """Drafts are temporary tables, which only the connection that made them can see."""

    def __init__(self, database: SQLite, connection: Connection) -> None:
        self._database = database
        self._connection = connection

    def draft(self, layout: Layout) -> "_Draft":
        return _Draft(self._connection, self._database.definition(layout), len(layout))

    def write(self, work: Callable[[seam.Connection], T], locks: Collection[int] = ()) -> T:
        with _writing(self._connection):
            return work(self._connection)


class _Draft:
    def __init__(self, connection: Connection, definition: str, width: int) -> None:
        self._connection = connection
        self._name = f"temp._hunch_draft_{os.urandom(6).hex()}"
        self._definition = definition
        self._width = width
        connection.execute(f"CREATE TABLE {self._name} ({definition})")

    def append(self, rows: Iterable[Sequence[Any]]) -> None:
        # Many rows to a statement: `executemany` steps, and gives up the GIL, once for each row.
        rest, count = iter(rows), max(_CELLS_A_STATEMENT // self._width, 1)
        self._connection.execute("BEGIN")
        with self._connection:
            while cells := list(chain.from_iterable(islice(rest, count))):
                values = ",".join([f"({marks(self._width)})"] * (len(cells) // self._width))
                self._connection.execute(f"INSERT INTO {self._name} VALUES {values}", cells)

    def replace(self, connection: Connection, table: str) -> None:
        # Dropping first lets the new rows reuse the old ones' pages, so a repeated run adds nothing.
        connection.execute(f"DROP TABLE IF EXISTS main.{quoted(table)}")
        connection.execute(f"CREATE TABLE main.{quoted(table)} ({self._definition})")
        connection.execute(f"INSERT INTO main.{quoted(table)} SELECT * FROM {self._name}")

    def discard(self) -> None:
        self._connection.rollback()
        self._connection.execute(f"DROP TABLE {self._name}")


@contextmanager
def _writing(connection: Connection) -> Iterator[None]:
    """A transaction that takes the write lock at once, so that it never fails halfway for want of it."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def scratch_database() -> Iterator[Connection]:
    """Private working space that spills to disk and vanishes with the process."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise StoreError(f"cannot write a temporary file: {error}; TMPDIR chooses their folder") from error


def create_private(path: Path) -> None:
    """Stores hold users' rows, so only their owner reads them, and git never sees the usual folder."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.parent.name == ".hunch":
        (path.parent / ".gitignore").write_text("*\n")
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def _use_wal(connection: Connection) -> None:
    # Changing the journal mode does not wait for locks, so processes that start together must retry.
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _close_idle(idle: list[Connection], opened: list[Connection]) -> None:
    with suppress(IndexError):
        while True:
            connection = idle.pop()
            opened.remove(connection)
            connection.close()


def _close_before_fork() -> None:
    # A child inherits SQLite's record of its file locks but not the locks, and could then lose writes.
    _opening.acquire()
    deadline = time.monotonic() + _FORK_WAIT_SECONDS
    for database in list(_databases):
        _close_idle(database._idle, database._open)
        # One that drafts is held for a whole run, perhaps by the thread that forks.
        while len(database._open) > len(database._drafting) and time.monotonic() < deadline:
            time.sleep(0.001)
            _close_idle(database._idle, database._open)


_databases: weakref.WeakSet[SQLite] = weakref.WeakSet()
_opening = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_before_fork, after_in_parent=_opening.release, after_in_child=_opening.release
    )
