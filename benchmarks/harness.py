"""What every suite is given: the two tools, the loopback engine, workspaces, and a way to time a process."""

import json
import os
import shutil
import socket
import subprocess
import sys
import urllib.request
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.shapes import SHAPES
from benchmarks.workspace import SPEC, SPEC_FILE, Workspace

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".bench"
THEIR_RELEASE = "hunch-ai[distill,sql]==0.3.1"
KEY = "benchmark-key"


class BenchmarkError(Exception):
    """A measurement would not mean what it says."""


class Tool(NamedTuple):
    name: str
    python: str
    # Python to run before any use of the library, to point it at the loopback engine.
    preamble: str
    # Python that runs its command line.
    cli: str


class Measurement(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    # Requests that reached the engine, and those of them that it refused for their rate.
    requests: int
    throttled: int
    output: str

    def __str__(self):
        return f"{self.wall:.2f} s, {self.cpu:.2f} s CPU, {self.megabytes:.0f} MB"


def note(message):
    print(f"… {message}", file=sys.stderr, flush=True)


class Bench:
    def __init__(self, home, scale, repeat, their_python=None):
        self.home, self.scale, self.repeat = home.absolute(), scale, repeat
        self._their_python = their_python
        self.ours = Tool("hunch", sys.executable, "", "from hunch.cli import main; sys.exit(main())")

    def __enter__(self):
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = _lasting_port(self.home / "port")
        command = [sys.executable, "-m", "tests.doubles.jev", "--port", str(self.port), "--key", KEY]
        self._engine = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
        self.url = self._engine.stdout.readline().strip()
        if not self.url:
            raise BenchmarkError("the loopback engine did not start")
        return self

    def __exit__(self, *error):
        self._engine.terminate()
        self._engine.communicate()

    @cached_property
    def theirs(self):
        python = (self._their_python or _install_theirs(self.home / "hunch-ai")).absolute()
        preamble = f"import hunch.core; hunch.core.API = '{self.url}/v1/systemone'"
        return Tool("hunch-ai", str(python), preamble, self.ours.cli)

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def workspace(self, name, rows, spec=SPEC):
        """A new workspace with nothing cached."""
        return Workspace(self.home / "work" / name).create(rows, spec)

    def filled(self, tool, rows):
        """A workspace in which the tool has all its answers and has run before. Kept for next time."""
        # The engine's address is part of the identity of our answers.
        name = f"hunch-{self.port}" if tool is self.ours else tool.name
        workspace = Workspace(self.home / "filled" / f"{name}-{rows}")
        saved = workspace.folder / "saved"
        if not saved.exists():
            note(f"filling the cache of {tool.name} for {rows:,} rows, once")
        if tool is self.ours:
            if not saved.exists():
                workspace.create(rows)
            self._once(tool, workspace, tool.cli, ["run", SPEC_FILE], {"HUNCH_CONCURRENCY": "64"}, {})
            saved.touch()
            return workspace
        if not saved.exists():
            self._once(tool, workspace.create(1), tool.cli, ["run", SPEC_FILE], {}, {})
            workspace.write_rows(rows)
            workspace.add_hunch_ai_answers(rows)
            self._once(tool, workspace, tool.cli, ["run", SPEC_FILE, "--max-cost", "0"], {}, {})
            workspace.store.parent.rename(saved)
        # Its store grows with each run, which would slow later measurements.
        workspace.clear_store()
        shutil.copytree(saved, workspace.store.parent)
        return workspace

    def shaped(self, tool, shape, rows, distinct=None):
        """As `filled`, for one of the SHAPES."""
        name = f"hunch-{self.port}" if tool is self.ours else tool.name
        workspace = Workspace(self.home / "shaped" / f"{name}-{shape}-{rows}-{distinct}".replace(" ", "-"))
        saved = workspace.folder / "saved"
        if not saved.exists():
            note(f"filling the cache of {tool.name} for {shape}, once")
            SHAPES[shape].write(workspace.create(0), rows, distinct)
            self._once(tool, workspace, tool.cli, ["run", "."], {"HUNCH_CONCURRENCY": "64"}, {})
            workspace.store.parent.rename(saved)
        workspace.clear_store()
        shutil.copytree(saved, workspace.store.parent)
        # Or the first command to commit would wait for this copy to reach the disk.
        os.sync()
        return workspace

    def measure(self, tool, workspace, *arguments, script=None, **options):
        """The median run of the tool's command line, or of a Python `script` that uses its library.

        asks     the number of requests that the engine must answer in each run
        before   called, untimed, before each run
        engine   options of the double, such as {"latency": 0.15, "rate_limit": 50}
        env      more environment variables
        repeat   the fewest runs, for work that is too short to time once
        """
        return self._median(tool, workspace, script or tool.cli, arguments, **options)

    def ask_once(self, tool, workspace, *arguments, script=None):
        """Run a command that is not measured, however much it asks."""
        self._once(tool, workspace, script or tool.cli, arguments, {}, {})

    def _median(self, tool, workspace, code, arguments, asks=0, before=None, engine=(), env=(), repeat=1):
        runs = []
        for _ in range(max(repeat, self.repeat)):
            if before:
                before()
            run = self._once(tool, workspace, code, arguments, dict(env), dict(engine))
            if (answered := run.requests - run.throttled) != asks:
                raise BenchmarkError(f"{tool.name} asked {answered:,} times, not {asks:,}:\n{run.output}")
            runs.append(run)
        return sorted(runs)[len(runs) // 2]

    def environment(self, workspace):
        """The variables that keep a process to a workspace's store and to the loopback engine."""
        # Without bytecode, start-up would be timed with a compilation that users do not pay for.
        dropped = ("HUNCH_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        engine = {"TYPESAFE_BASE_URL": self.url, "TYPESAFE_API_KEY": KEY, "no_proxy": "127.0.0.1"}
        return kept | engine | {"HUNCH_STORE": str(workspace.store)}

    def _once(self, tool, workspace, code, arguments, env, engine):
        defaults = {"latency": 0, "rate_limit": None, "limiter": "bucket", "burst": None, "retry_after": None}
        self.call_engine("/configure", defaults | engine)
        command = [tool.python, "-c", f"import sys\n{tool.preamble}\n{code}", *arguments]
        done = subprocess.run(
            [sys.executable, "-S", ROOT / "benchmarks" / "stopwatch.py", *command],
            cwd=workspace.folder,
            env=self.environment(workspace) | env,
            capture_output=True,
            text=True,
        )
        if done.returncode or not done.stdout.startswith("0 "):
            raise BenchmarkError(f"{tool.name} {' '.join(arguments)} failed:\n{done.stderr[-2000:]}")
        stats = self.call_engine("/stats")
        figures = map(float, done.stdout.split()[1:])
        return Measurement(*figures, stats["received"], stats["throttled"], done.stderr)

    def call_engine(self, path, body=None):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + path, body and json.dumps(body).encode()) as response:
            return json.load(response)


def _lasting_port(file):
    """The port used last time if it is free, so that filled caches stay valid."""
    try:
        listener = socket.create_server(("127.0.0.1", int(file.read_text())))
    except (OSError, ValueError):
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        port = listener.getsockname()[1]
    file.write_text(str(port))
    return port


def _install_theirs(folder):
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        note(f"installing {THEIR_RELEASE} in {folder}")
        uv = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads"]
        # pyenv hides the versions that are installed but not selected.
        env = os.environ | {"PYENV_VERSION": "3.12"}
        for step in (
            ["venv", "--clear", "-p", "3.12", folder],
            ["pip", "install", "-p", python, THEIR_RELEASE, "starlette", "uvicorn[standard]"],
        ):
            if subprocess.run([*uv, *step], env=env).returncode:
                raise BenchmarkError(f"cannot install {THEIR_RELEASE}, which needs Python 3.12; see --theirs")
        done.touch()
    return python
