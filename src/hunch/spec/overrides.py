"""A project as one command sees it: on another engine, under a target, or with more redaction."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hunch.errors import LintError, SpecError, UsageError
from hunch.spec.canonical import spec_hash
from hunch.spec.expectations import nearest
from hunch.spec.judgments import escalation_findings, with_rules
from hunch.spec.model import Judgment, Project
from hunch.spec.questions import unpinned


class RunSettings(Struct, frozen=True, kw_only=True):
    """What a target sets for the whole run."""

    sample: int | None = None
    store: Path | str | None = None
    max_cost: float | None = None
    engine_changed: bool = False


def with_model(project: Project, model: str) -> Project:
    """Every judgment on one engine. Escalation keeps its own."""
    if not model.strip():
        raise UsageError("the model name is empty")
    if problem := unpinned(model):
        raise SpecError(problem)
    return _with_models(project, dict.fromkeys(project.judgments, model))


def with_agreement(project: Project, level: float) -> Project:
    if not 0 < level < 1:
        raise UsageError(f"--agreement is {level}; it must be a share above 0 and below 1, such as 0.98")
    judgments = {
        name: replace(
            judgment,
            agreement=None if judgment.is_union else level,
            questions=tuple(replace(question, may_be_learnt=True) for question in judgment.questions),
        )
        for name, judgment in project.judgments.items()
    }
    return replace(project, judgments=judgments)


def with_target(project: Project, name: str) -> tuple[Project, RunSettings]:
    targets = {each.name: each.targets[name] for each in project.judgments.values() if name in each.targets}
    if not targets:
        defined = list(
            dict.fromkeys(target for each in project.judgments.values() for target in each.targets)
        )
        raise LintError(f"lint error: no spec defines the target {name!r}{nearest(name, defined, 'targets')}")
    models = {judgment: target.model for judgment, target in targets.items() if target.model}
    run_wide = {
        key: value
        for target in targets.values()
        for key in ("sample", "store", "max_cost")
        if (value := getattr(target, key)) is not None
    }
    changed = any(project.judgments[judgment].model != model for judgment, model in models.items())
    return _with_models(project, models), RunSettings(**run_wide, engine_changed=changed)


def with_redaction_of(project: Project, other: Project) -> Project:
    """The project, sending nothing that `other` would have removed.

    A judgment takes the rules of its namesake, or without one, all that `other` has.
    """
    every_rule = [rule for judgment in other.judgments.values() for rule in judgment.redact]
    judgments: dict[str, Judgment] = {}
    for name, judgment in project.judgments.items():
        needed = [
            *(other.judgments[name].redact if name in other.judgments else every_rule),
            *(rule for each in judgment.upstream for rule in judgments[each].redact),
        ]
        # Order shapes the text. Keeping one side's order keeps that side's cached answers usable.
        covered = set(needed) <= set(judgment.redact)
        judgments[name] = judgment if covered else with_rules(judgment, [*needed, *judgment.redact])
    return replace(project, judgments=judgments)


def _with_models(project: Project, models: Mapping[str, str]) -> Project:
    judgments, findings = dict(project.judgments), list(project.findings)
    for name, model in models.items():
        old = judgments[name]
        if old.is_union or old.model == model:
            continue
        judgments[name] = replace(old, model=model, spec_hash=spec_hash(old.written, model, old.key))
        stale = escalation_findings(old, "error") + escalation_findings(old, "warning")
        # Trying the stronger engine on every row is a fair thing to ask, so here it only warns.
        findings = [each for each in findings if each not in stale]
        findings += escalation_findings(judgments[name], "warning")
    return replace(project, judgments=judgments, findings=tuple(findings))
