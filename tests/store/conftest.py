import sqlite3
from contextlib import closing

import psycopg
import pytest
from psycopg.rows import dict_row

from hunch.store import open_store
from hunch.store.postgres_pool import close_pools


class Chosen:
    """A store as a user's own SQL sees it."""

    def __init__(self, address, folder):
        self.address, self.folder = str(address), folder
        self.is_postgres = "://" in self.address

    def open(self):
        return open_store(self.folder, self.address)

    def connect(self):
        if self.is_postgres:
            return psycopg.connect(self.address, row_factory=dict_row)
        connection = sqlite3.connect(self.address)
        connection.row_factory = sqlite3.Row
        return connection

    def sql(self, query):
        with closing(self.connect()) as connection, connection:
            cursor = connection.execute(query)
            return [dict(row) for row in cursor] if cursor.description else []

    def script(self, text):
        with closing(self.connect()) as connection, connection:
            (connection.execute if self.is_postgres else connection.executescript)(text)

    def table(self, name="triage"):
        return self.sql(f'SELECT * FROM "{name}"')


@pytest.fixture
def new_store(request, work):
    """Makes an empty store of a kind. The working folder is a repository with 12 rows and a spec."""
    (work.path / ".git").mkdir()
    work.rows(12)
    work.spec()

    def make(kind, name="store.sqlite"):
        if kind == "postgres":
            return Chosen(request.getfixturevalue("postgres").new_store(), work.path)
        (work.path / ".hunch").mkdir(exist_ok=True)
        return Chosen(work.path / ".hunch" / name, work.path)

    yield make
    close_pools()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, new_store, monkeypatch):
    """The store that commands use: each kind in turn."""
    chosen = new_store(request.param)
    monkeypatch.setenv("HUNCH_STORE", chosen.address)
    return chosen
