import os

import pytest

from tests.doubles.jev import JevDouble
from tests.postgres import PostgresServer, postgres_programs
from tests.workspace import Workspace, needs


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    """No test may reach a developer's own store or spend with their keys."""
    for name in list(os.environ):
        ours = name.startswith("HUNCH_") and not name.startswith("HUNCH_TEST_")
        if ours or name.endswith(("_API_KEY", "_API_TOKEN", "_BASE_URL")) or name == "GITHUB_STEP_SUMMARY":
            monkeypatch.delenv(name)
    monkeypatch.setattr("hunch.settings.MAX_COST", None)


@pytest.fixture
def jev(monkeypatch):
    """A stand-in for Jev that every `jev-…` model reaches."""
    with JevDouble() as double:
        for name, value in double.env.items():
            monkeypatch.setenv(name, value)
        yield double


@pytest.fixture
def work(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path)


@pytest.fixture(scope="session")
def postgres():
    needs(postgres_programs(), "PostgreSQL is not installed")
    with PostgresServer() as server:
        yield server
