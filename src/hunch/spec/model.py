"""What a loaded project is. Everything above this package reads these types, never the YAML."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from hunch.errors import UsageError, did_you_mean
from hunch.spec.state import StateRecipe
from hunch.spec.where import Expression

DEFAULT_MODEL = "local:small-1"
NONE_OF_THESE = "none_of_these"
YES, NO = "yes", "no"
# The key column of a source that has no `id` and whose spec names no `key`.
DERIVED_KEY = "_row_id"

QuestionType = Literal["noul", "choice", "score"]
Severity = Literal["error", "warn"]


class Finding(Struct, frozen=True):
    """One thing that lint has to say."""

    severity: Literal["error", "warning"]
    message: str
    judgment: str = ""
    file: Path | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else str(self.file or "")
        return ": ".join(part for part in (place, self.judgment, self.message) if part)


class MultiOption(Struct, frozen=True):
    """Marks a yes/no question that stands for one option of a `multi`."""

    parent: str
    option: str
    description: str


class Baseline(Struct, frozen=True, kw_only=True):
    """A yes/no rule to compare a model with: a condition, or a regex to find in any of some columns."""

    rule: Expression | None = None
    match: str | None = None
    # The columns that either form reads.
    columns: tuple[str, ...]


class Question(Struct, frozen=True, kw_only=True):
    name: str
    type: QuestionType
    # What an engine sees, with keys in the order written.
    sent: Mapping[str, Any]
    # Every possible answer, in the order of its distribution: (yes, no), the options, or "0:low", "1:high".
    labels: tuple[str, ...]
    # The confidence that each label needs to be acted on; None without `act`.
    act: Mapping[str, float] | None = None
    gold: str | None = None
    # A gold cell's text -> the answer that it stands for. Any other text stands for itself.
    gold_map: Mapping[str, str] = field(default_factory=dict)
    escalate: str | None = None
    multi: MultiOption | None = None
    # A yes/no question as a claim, for the embedded engine.
    statement: str | None = None
    baseline: Baseline | None = None
    # How many similar labelled rows are sent with each row.
    demonstrations: int = 0
    # Its judgment has `agreement`.
    may_be_learnt: bool = False

    @property
    def names_answerer(self) -> bool:
        return self.may_be_learnt or self.escalate is not None

    @property
    def written_name(self) -> str:
        """The key under `questions` that this question comes from."""
        return self.multi.parent if self.multi else self.name


class Weights(Struct, frozen=True):
    by: str
    population: Mapping[str, float]


class OrderStability(Struct, frozen=True, kw_only=True):
    sample: int = 100
    permutations: int = 2
    max_flip_rate: float | None = None


class Checks(Struct, frozen=True, kw_only=True):
    """One entry of `tests`: what must hold of a question, a multi or a metric."""

    # Each `min_*` and `max_*` key, in the order written.
    limits: Mapping[str, float]
    order_stability: OrderStability | None = None
    # The group whose rate must be higher, then the other.
    higher: tuple[str, str] | None = None
    # Compare each limit with the unfavourable end of the 95% interval, not with the estimate.
    bound: bool = False
    severity: Severity = "error"


class Metric(Struct, frozen=True, kw_only=True):
    name: str
    rule: Expression
    by: str | None = None


class Example(Struct, frozen=True, kw_only=True):
    name: str
    row: Mapping[str, str]
    # Each value is one of its question's `labels`, however it was spelled.
    expect: Mapping[str, str]
    severity: Severity = "error"


class Exposure(Struct, frozen=True, kw_only=True):
    name: str
    kind: Literal["app", "hook", "dashboard", "job"] = "app"
    owner: str = ""
    # None: every answer. Else question -> the labels (a multi's options) relied on, or None for all.
    uses: Mapping[str, tuple[str, ...] | None] | None = None
    url: str = ""
    description: str = ""


class Target(Struct, frozen=True, kw_only=True):
    model: str | None = None
    sample: int | None = None
    # An absolute path, or a database URL as written: show it only through `urls.without_password`.
    store: Path | str | None = None
    max_cost: float | None = None


class Judgment(Struct, frozen=True, kw_only=True):
    """One spec: a judgment that asks questions, or a union that gathers one question from several."""

    name: str
    folder: Path
    file: Path | None = None
    # The template that it is expanded from. An edit to `file` then changes every branch.
    template: str | None = None
    # What `written` takes from elsewhere, as phrases such as "model from hunch_project.yml".
    expansions: tuple[str, ...] = ()
    # The spec in plain dicts and lists, with defaults, files and its template filled in.
    written: Mapping[str, Any]
    spec_hash: str
    # The `ref()` that it reads, or a union's branches. Empty for a root.
    upstream: tuple[str, ...] = ()
    # A root's `source` as written; None when there is none.
    source: str | None = None
    view: str | None = None
    # Inherited downstream. None: `id` if the source has it, else DERIVED_KEY.
    key: str | None = None
    # None for a union.
    model: str | None = None
    state: StateRecipe | None = None
    # A multi appears as its options. A union has its first branch's question, with every branch's labels.
    questions: tuple[Question, ...] = ()
    where: Expression | None = None
    chain: bool = False
    is_union: bool = False
    weights: Weights | None = None
    on_change: Literal["reask", "new_rows_only", "freeze"] = "reask"
    # The share of answers that must equal the engine's when the rest are answered locally.
    agreement: float | None = None
    reviews: Path
    description: str = ""
    # The redaction rules in force, for a union too: those of every judgment upstream, then its own.
    redact: tuple[str, ...] = ()
    # By the name of a question, a multi or a metric.
    tests: Mapping[str, Checks] = field(default_factory=dict)
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()
    exposures: tuple[Exposure, ...] = ()
    targets: Mapping[str, Target] = field(default_factory=dict)
    # The line of each key path in the file, such as ("questions", "team", "act").
    lines: Mapping[tuple[str | int, ...], int] = field(default_factory=dict)

    @property
    def multis(self) -> dict[str, list[Question]]:
        """Each `multi` question's options, in spec order."""
        found: dict[str, list[Question]] = {}
        for question in self.questions:
            if question.multi:
                found.setdefault(question.multi.parent, []).append(question)
        return found

    def finding(self, severity: Literal["error", "warning"], message: str, *path: str | int) -> Finding:
        """A finding placed at a key path, or at the nearest key above it."""
        while path and path not in self.lines:
            path = path[:-1]
        return Finding(severity, message, self.name, self.file, self.lines.get(path))


class Project(Struct, frozen=True, kw_only=True):
    # The spec file or folder; for specs built in Python, the folder that their paths start from.
    path: Path
    # In dependency order.
    judgments: Mapping[str, Judgment]
    # All that can be found without opening a source or an engine.
    findings: tuple[Finding, ...] = ()
    # When one file was named: the judgment that it ends in. The others are its branches or lie upstream.
    named: str | None = None
    # Every file that was read: specs, project files and files of options.
    files: tuple[Path, ...] = ()
    # Where a change makes the project stale: `files`, folders that were listed, and absent project files.
    watched: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        return next(iter(self.judgments.values())).folder

    @property
    def roots(self) -> list[Judgment]:
        return [judgment for judgment in self.judgments.values() if not judgment.upstream]

    def judgment(self, name: str) -> Judgment:
        if name not in self.judgments:
            hint = did_you_mean(name, self.judgments) or f" (it has {', '.join(self.judgments)})"
            raise UsageError(f"the project has no judgment {name!r}{hint}")
        return self.judgments[name]

    def one_judgment(self, name: str | None, option: str = "--node") -> Judgment:
        """The named one, or the only one that the path can mean."""
        name = name or self.named
        if name is None and len(self.judgments) > 1:
            raise UsageError(f"choose a judgment with {option}: {', '.join(self.judgments)}")
        return self.judgment(name or next(iter(self.judgments)))

    def asking(self, name: str) -> list[Judgment]:
        """The judgments whose answers make up this one's: itself, or a union's branches."""
        judgment = self.judgments[name]
        if not judgment.is_union:
            return [judgment]
        return [each for branch in judgment.upstream for each in self.asking(branch)]

    def labels_of(self, question: str) -> frozenset[str]:
        """Of every question with this name, as in the branches of a tree."""
        namesakes = (q for each in self.judgments.values() for q in each.questions if q.name == question)
        return frozenset(label for each in namesakes for label in each.labels)

    def lineage(self, *names: str) -> list[Judgment]:
        """The named judgments and all that they read from, in dependency order."""
        needed = {self.judgment(name).name for name in names}
        for judgment in reversed(list(self.judgments.values())):
            if judgment.name in needed:
                needed.update(judgment.upstream)
        return [judgment for judgment in self.judgments.values() if judgment.name in needed]
