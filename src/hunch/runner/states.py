"""A judgment's states for a batch: redacted, clipped and hashed, once for all judgments that make them alike."""

from collections.abc import Hashable, Sequence
from typing import Any

from hunch.runner.batch import Batch
from hunch.spec.columns import answer_columns, number_columns
from hunch.spec.model import Judgment, Project
from hunch.spec.state import StateBuilder, StateRecipe
from hunch.values import cell_text

# The state columns after redaction (none if they are as they came), each state as JSON text, and its digest.
Made = tuple[dict[str, Sequence[Any]], Sequence[str], Sequence[bytes]]


class StateMaker:
    def __init__(self, project: Project, judgment: Judgment) -> None:
        assert judgment.state, "a union has no state"
        self._recipe = recipe = judgment.state
        self._builder = StateBuilder(recipe)
        computed = number_columns(project).union(*map(answer_columns, project.lineage(*judgment.upstream)))
        # State columns that hunch fills in: they can be numbers, or not known yet.
        self.computed = [name for name in recipe.columns if name in computed]
        makings = [_making(each.state) for each in project.judgments.values() if each.state]
        # The key in `Batch.carried`.
        self._shared_as = (
            _making(recipe) if makings.count(_making(recipe)) > 1 and not self.computed else None
        )

    def __call__(self, rows: Batch) -> Made:
        redacted = self._redacted(rows) if self._recipe.redactor or self.computed else {}
        if self._shared_as and (made := rows.carried.get(self._shared_as)) and None not in made:
            return redacted, [each[0] for each in made], [each[1] for each in made]
        states, digests = self._builder({**rows.columns, **redacted} if redacted else rows.columns)
        if self._shared_as:
            rows.carried[self._shared_as] = list(zip(states, digests))
        return redacted, states, digests

    def _redacted(self, rows: Batch) -> dict[str, Sequence[Any]]:
        redactor = self._recipe.redactor
        redacted: dict[str, Sequence[Any]] = {}
        for name in self._recipe.columns:
            cells = rows.columns[name]
            if name in self.computed:
                cells = list(map(cell_text, cells))
            if redactor:
                # Judgments downstream mostly read the same text under the same rules: redact it once.
                done = rows.carried.get((name, redactor.rules))
                if done is None or None in done:
                    done = rows.carried[name, redactor.rules] = redactor.cells(cells)
                cells = done
            redacted[name] = cells
        return redacted


def _making(recipe: StateRecipe) -> Hashable:
    return recipe.columns, recipe.bare, recipe.redactor and recipe.redactor.rules, tuple(recipe.clip.items())
