"""A job: a linted project with its sources, ready to stream through the pipeline."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from hunch.errors import SpecError, UsageError
from hunch.rows.base import Source
from hunch.runner.backlog import Backlog
from hunch.runner.batch import PRESUMED, Batch
from hunch.runner.budget import Budget
from hunch.runner.checks import findings_for, open_sources, refuse_errors
from hunch.runner.judged import Judged
from hunch.runner.pipeline import Pipeline
from hunch.runner.reading import Reader, UniqueKeys
from hunch.runner.session import Progress, Session
from hunch.runner.setup import Setup
from hunch.runner.traffic import traffic_sources
from hunch.spec.columns import output_columns
from hunch.spec.model import Finding, Judgment

T = TypeVar("T")

# With hundreds of questions, it is the answers that fill memory, and not the rows.
_BATCH_ANSWERS = 100_000


class Job:
    def __init__(
        self, setup: Setup, nodes: Collection[str] = (), sources: Mapping[str, Source] | None = None
    ) -> None:
        """Raises LintError. `nodes` narrows the job to those judgments and all that they read from.

        `sources` gives each root its rows, in place of those that the spec or `--source` names.
        """
        self.setup = setup
        self.project = project = setup.project
        wanted = project.lineage(*nodes) if nodes else project.judgments.values()
        roots = [judgment for judgment in wanted if not judgment.upstream]
        unreadable: list[Finding] = []
        if sources is None and setup.options.traffic:
            sources = traffic_sources(setup, roots)
        elif sources is None:
            sources, unreadable = open_sources(project, roots, setup.options.source)
        for source in sources.values():
            # A function's columns are all known only once it has run.
            next(source.batches(), None)
        findings = findings_for(project, sources, unreadable, gold=not setup.options.traffic)
        refuse_errors(findings)
        self.warnings = findings
        self.sources = sources

        self.pipeline = Pipeline(project, setup.store, nodes)
        self.judgments = self.pipeline.judgments
        self.readers = self._readers(roots)
        # Each judgment's columns, and which of them is its key.
        self.columns = output_columns(project, {root.name: sources[root.name].columns() for root in roots})
        self.keys = {name: reader.key for reader, names in self.readers.items() for name in names}
        for judgment in self.judgments:
            if judgment.upstream:
                self.keys[judgment.name] = judgment.key or self.keys[judgment.upstream[0]]

    def _readers(self, roots: list[Judgment]) -> dict[Reader, list[str]]:
        """Roots that read the same rows in the same way are fed by one pass."""
        alike: dict[Any, list[Judgment]] = {}
        for root in roots:
            if root.name not in self.sources:
                raise UsageError(f"{root.name} has no `source`: add one to the spec, or pass --source FILE")
            alike.setdefault((id(self.sources[root.name]), root.key, repr(root.weights)), []).append(root)
        return {
            Reader(self.sources[group[0].name], group[0], self.setup.sample): [root.name for root in group]
            for group in alike.values()
        }

    def session(self, progress: Progress | None = None) -> Session:
        return Session(self.setup.store, Budget(self.setup.cap), progress)

    def scan(self, session: Session, backlog: Backlog) -> Iterator[dict[str, Judged]]:
        """One pass for `Session.settle`: fully answered batches, until the backlog has anything in it."""
        for judged in self.batches(session):
            for each in judged.values():
                backlog.add(each.wanted)
            if not backlog:
                yield judged

    def batches(self, session: Session | None = None, presume: bool = False) -> Iterator[dict[str, Judged]]:
        """One pass with whatever the store has: each batch's rows under each judgment that they reach."""
        return self.with_unique_keys(self._pass(session, presume), self._certain_keys, session)

    def read(self) -> Iterator[tuple[Batch, list[str]]]:
        """Every source's batches, each with the roots that it is for."""
        size = max(_BATCH_ANSWERS // sum(len(judgment.questions) for judgment in self.judgments), 1)
        for reader, roots in self.readers.items():
            for batch in reader.batches():
                for part in batch.split(size):
                    yield part, roots

    def with_unique_keys(
        self, batches: Iterable[dict[str, T]], keys_of: Callable[[T], Iterable[str]], session: Session | None
    ) -> Iterator[dict[str, T]]:
        """A pass's results by judgment. After the last, a key that any judgment has twice is raised."""
        unchecked = {judgment.name: UniqueKeys() for judgment in self.judgments if self._may_repeat(judgment)}
        for batch in batches:
            for name in unchecked.keys() & batch.keys():
                unchecked[name].add(key for key in keys_of(batch[name]) if key is not None)
            yield batch
        for name, keys in unchecked.items():
            self._refuse_repeats(self.project.judgments[name], keys, session)

    def _pass(self, session: Session | None, presume: bool = False) -> Iterator[dict[str, Judged]]:
        refused = session.refused if session else {}
        return (self.pipeline.judge(batch, refused, roots, presume) for batch, roots in self.read())

    def _may_repeat(self, judgment: Judgment) -> bool:
        """Readers check their own keys. That leaves a union of several sources, and a change of key."""
        above = {each.name for each in self.project.lineage(judgment.name)}
        sources = [reader for reader, roots in self.readers.items() if above.intersection(roots)]
        rekeyed = any(self.keys[name] != self.keys[judgment.name] for name in judgment.upstream)
        return rekeyed or (judgment.is_union and len(sources) > 1)

    def _certain_keys(self, judged: Judged) -> list[str]:
        keys = judged.rows.columns[self.keys[judged.judgment.name]]
        presumed = judged.rows.carried.get(PRESUMED) or [False] * len(keys)
        return [key for key, unsure in zip(keys, presumed) if key is not None and not unsure]

    def _refuse_repeats(self, judgment: Judgment, keys: UniqueKeys, session: Session | None) -> None:
        def reread() -> Iterator[tuple[str, int]]:
            for judged in self._pass(session):
                if judgment.name in judged:
                    yield from ((key, 0) for key in self._certain_keys(judged[judgment.name]))

        for value in keys.repeated(reread):
            cause = "a row may reach only one branch" if judgment.is_union else "every row needs its own"
            message = f"the key {self.keys[judgment.name]!r} is {value!r} in more than one row; {cause}"
            raise SpecError(str(judgment.finding("error", message, "union" if judgment.is_union else "key")))
