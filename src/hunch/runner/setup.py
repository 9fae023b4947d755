"""A project as one command or call sees it: with its flags and target applied, and its store found."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from hunch import settings
from hunch.errors import UsageError, did_you_mean
from hunch.spec.model import Judgment, Project
from hunch.spec.overrides import with_agreement, with_model, with_target
from hunch.store import Store, open_store
from hunch.store.tables import Place


class Options(Struct, frozen=True, kw_only=True):
    """The flags that commands share. Each overrides the target, which overrides the spec."""

    # Replaces every root's source; a relative path starts from the working folder.
    source: str | None = None
    # Roots read the rows that `judge` logged.
    traffic: bool = False
    model: str | None = None
    sample: int | None = None
    max_cost: float | None = None
    target: str | None = None
    agreement: float | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From a Python caller's keyword arguments."""
        for name in given.keys() - cls.__struct_fields__:
            raise UsageError(f"there is no option {name!r}{did_you_mean(name, cls.__struct_fields__)}")
        return cls(**{name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in given.items()})


class Setup(Struct, frozen=True, kw_only=True):
    project: Project
    store: Store
    options: Options
    target: str | None
    sample: int | None
    target_cap: float | None
    # What another engine adds to the names of tables and files: "__ENGINE" or "@TARGET".
    suffix: str

    @property
    def cap(self) -> float | None:
        if self.options.max_cost is not None:
            return settings.checked_cap(self.options.max_cost, "--max-cost")
        return min((cap for cap in (self.target_cap, settings.max_cost()) if cap is not None), default=None)

    @property
    def reads_own_rows(self) -> bool:
        """All of the specs' own. If not, a verdict that matches no row may well match one that was not read."""
        return not (self.sample or self.options.source or self.options.traffic)

    def place(self, judgment: Judgment, *, own_source: bool = False) -> Place:
        """Whose table this is. A run on other rows gets its own, unless `own_source` asks for the usual one."""
        options = Options(
            model=self.options.model,
            target=self.target if self.suffix.startswith("@") else None,
            source=None if own_source or self._is_own_source(judgment) else self.options.source,
            traffic=self.options.traffic and not own_source,
        )
        return place_of(self.store, judgment.folder, judgment.name, options)

    def _is_own_source(self, judgment: Judgment) -> bool:
        given = Path(self.options.source or "").expanduser().resolve()
        roots = [each for each in self.project.lineage(judgment.name) if not each.upstream]
        return all(root.source and (root.folder / root.source).resolve() == given for root in roots)


def set_up(project: Project, options: Options, store: Store | None = None) -> Setup:
    """`store` overrides the one that the project would use, as for the other side of a diff."""
    target = options.target or os.environ.get("HUNCH_TARGET") or None
    sample, cap, chosen_store, suffix = None, None, None, ""
    if target:
        project, run = with_target(project, target)
        sample, cap, chosen_store = run.sample, run.max_cost, run.store
        suffix = f"@{target}" if run.engine_changed else ""
    if options.model:
        project, suffix = with_model(project, options.model), "__" + name_part(options.model)
    if options.agreement is not None:
        project = with_agreement(project, options.agreement)
    if options.traffic and options.source:
        raise UsageError("--traffic and --source both replace the spec's rows; give one of them")
    if options.sample is not None and options.sample < 1:
        raise UsageError(f"--sample is {options.sample}; it must be 1 or more")
    return Setup(
        project=project,
        store=store or open_store(project.folder, chosen_store),
        options=options,
        target=target,
        sample=options.sample or sample,
        target_cap=cap,
        suffix=suffix,
    )


def as_written(project: Project, store: Store) -> Setup:
    """Under no flag or target, as a shadow runs."""
    return Setup(
        project=project, store=store, options=Options(), target=None, sample=None, target_cap=None, suffix=""
    )


def place_of(store: Store, folder: Path, judgment: str, options: Options) -> Place:
    """A variant is written as the flags that select it, which is also how messages show it."""
    # A rewrite that `suggest` saved must not take the name of the spec that it came from.
    name, flags = f"{judgment}__suggested" if store.suggestions in (folder, folder.parent) else judgment, []
    if options.model:
        name, flags = f"{name}__{name_part(options.model)}", [f"--model {options.model}"]
    elif options.target:
        name, flags = f"{name}@{options.target}", [f"--target {options.target}"]
    if options.source:
        file = Path(options.source).expanduser()
        name = f"{name}__{name_part(file.stem)}"
        flags.append(f"--source {store.database.location(file)}")
    if options.traffic:
        name = f"{name}__traffic"
        flags.append("--traffic")
    return Place(store.database.location(folder), judgment, " ".join(flags), name)


def name_part(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")
