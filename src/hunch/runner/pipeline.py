"""The one pipeline: a batch of rows through a project's judgments. It reads the store and asks nothing."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from hunch.engines import engine_for
from hunch.runner.batch import Batch
from hunch.runner.chain import evidence_key
from hunch.runner.judged import Judged
from hunch.runner.step import Step
from hunch.runner.union import unite
from hunch.spec.model import Judgment, Project
from hunch.store import Store
from hunch.store.answers import Address


class Pipeline:
    def __init__(self, project: Project, store: Store, nodes: Collection[str] = ()) -> None:
        """`nodes` narrows it to those judgments and all that they read from."""
        self.project = project
        self.store = store
        self.judgments = project.lineage(*nodes) if nodes else list(project.judgments.values())
        engine_named = cache(lambda model: engine_for(model, project.folder))
        self.steps = {
            judgment.name: Step(project, judgment, store, engine_named)
            for judgment in self.judgments
            if not judgment.is_union
        }
        self._read = {name for judgment in self.judgments for name in judgment.upstream}
        self._chained = any(judgment.chain for judgment in self.judgments)

    def judge(
        self,
        batch: Batch,
        refused: Mapping[Address, str],
        roots: Collection[str] | None = None,
        presume: bool = False,
    ) -> dict[str, Judged]:
        """Every judgment at or below the roots (by default all) that the batch is for."""
        judged: dict[str, Judged] = {}
        outputs: dict[str, Batch] = {}
        for judgment in self.judgments:
            name, upstream = judgment.name, judgment.upstream
            if not upstream:
                if roots is not None and name not in roots:
                    continue
                judged[name] = self.steps[name].judge(batch, refused, presume)
            elif outputs.keys().isdisjoint(upstream):
                continue
            elif judgment.is_union:
                judged[name] = unite(judgment, judged, outputs)
            else:
                judged[name] = self.steps[name].judge(outputs[upstream[0]], refused, presume)
            if name in self._read:
                outputs[name] = self._output(judged[name])
        return judged

    def _output(self, judged: Judged) -> Batch:
        rows = judged.rows
        carried = dict(rows.carried)
        if self._chained:
            for name, answered in judged.questions.items():
                carried[evidence_key(name)] = list(zip(answered.origins, answered.answers))
        return Batch(rows.size, {**rows.columns, **judged.answer_columns()}, carried)

    def learnt_from(self, name: str) -> frozenset[str]:
        """The hashes of the states that any engine of a judgment, or of one upstream, was trained on."""
        steps = [self.steps[each.name] for each in self.project.lineage(name) if not each.is_union]
        engines = {bound.engine for step in steps for bound in (*step.questions, *step.escalations)}
        return frozenset().union(*(engine.learnt_from() for engine in engines))

    def visible_columns(self, judged: Judged) -> dict[str, Sequence[Any]]:
        """A judgment's rows as they may be stored or shown: inputs with every state redacted, and answers."""
        columns = {**judged.rows.columns, **judged.answer_columns()}
        for name, judgment in self._redacted_by(judged.judgment).items():
            assert judgment.state and judgment.state.redactor
            redactor = judgment.state.redactor
            done = judged.rows.carried.get((name, redactor.rules))
            if done is not None and None not in done:
                columns[name] = done
            elif name in columns:
                columns[name] = [redactor.text(c) if isinstance(c, str) else c for c in columns[name]]
        return columns

    def _redacted_by(self, judgment: Judgment) -> dict[str, Judgment]:
        """For each column that some judgment sends redacted, the one with the most rules."""
        redacting = [
            each for each in self.project.lineage(judgment.name) if each.state and each.state.redactor
        ]
        return {name: each for each in redacting if each.state for name in each.state.columns}
