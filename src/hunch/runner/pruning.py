"""Which questions the specs around a store still ask, so that pruning keeps their answers."""

from collections.abc import Iterator
from pathlib import Path

from hunch.errors import HunchError, SpecError
from hunch.runner.pipeline import Pipeline
from hunch.runner.questions import reorderings
from hunch.spec.discovery import spec_files
from hunch.spec.load import read_project
from hunch.spec.model import Project
from hunch.spec.overrides import with_target
from hunch.store import Store, default_file


def questions_asked(store: Store, folder: Path) -> set[int]:
    """By every spec in the repository or project that a folder is part of, under each of its targets."""
    asked: set[int] = set()
    for file in spec_files(default_file(folder).parent.parent, skip=lambda name: name == ".git"):
        try:
            project = read_project(file)
            targets = {name for judgment in project.judgments.values() for name in judgment.targets}
            for variant in [project, *(with_target(project, name)[0] for name in targets)]:
                asked.update(_question_ids(variant, store))
        except HunchError as error:
            raise SpecError(
                f"cannot tell which answers {file} uses, so nothing is pruned "
                f"(--only traffic reads no specs):\n{error}"
            ) from error
    return asked


def _question_ids(project: Project, store: Store) -> Iterator[int]:
    for step in Pipeline(project, store).steps.values():
        probes = [each for bound in step.questions for each in reorderings(step.judgment, bound)]
        yield from (bound.id for bound in (*step.questions, *step.escalations, *probes))
