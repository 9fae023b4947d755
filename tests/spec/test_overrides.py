from pathlib import Path

import pytest

from hunch.errors import LintError, SpecError
from hunch.spec.overrides import RunSettings, with_model, with_redaction_of, with_target
from tests.spec.projects import NOUL, build, child, only, root, union


def hashes(project):
    return [judgment.spec_hash for judgment in project.judgments.values()]


def test_another_model_hashes_as_if_it_had_been_written():
    def project(model):
        return build(root(model=model, key="id"), child(model=model), union("child"))

    changed = with_model(project("jev-1"), "jev-2")
    assert [judgment.model for judgment in changed.judgments.values()] == ["jev-2", "jev-2", None]
    assert hashes(changed) == hashes(project("jev-2")) != hashes(project("jev-1"))
    with pytest.raises(SpecError, match="changes over time"):
        with_model(changed, "jev-latest")


def test_findings_follow_the_model():
    questions = {"q": NOUL | {"act": 0.9, "escalate": {"model": "jev-2"}}}
    same = with_model(build(root(model="jev-1", questions=questions)), "jev-2")
    assert "own model" in only(same.findings, "warning")
    assert with_model(same, "jev-3").findings == ()
    assert "unknown key" in only(
        with_model(build(root(model="jev-2", questions=questions, x=1)), "a").findings
    )


def test_targets():
    first = root(
        model="jev-1", targets={"dev": {"sample": 5, "store": "../dev.sqlite"}, "ci": {"model": "jev-1"}}
    )
    project = build(
        first, child(model="jev-1", targets={"dev": {"model": "jev-2", "max_cost": 0, "sample": 5}})
    )
    dev, settings = with_target(project, "dev")
    assert project.findings == ()
    assert settings == RunSettings(
        sample=5, store=Path("dev.sqlite").resolve(), max_cost=0, engine_changed=True
    )
    assert [judgment.model for judgment in dev.judgments.values()] == ["jev-1", "jev-2"]
    assert with_target(project, "ci")[1] == RunSettings()
    with pytest.raises(LintError, match="did you mean 'dev'"):
        with_target(project, "deb")
    assert "whole run" in only(build(first, child(targets={"dev": {"sample": 6}})).findings)


def rules(project):
    return [
        judgment.state.redactor and judgment.state.redactor.rules for judgment in project.judgments.values()
    ]


def test_the_old_side_of_a_diff_takes_the_new_sides_redaction():
    old = build(root(redact="home"), child(), child("gone", of="child"))
    new = build(root(redact=["emails", "home"]), child(redact="secrets"))
    safe = with_redaction_of(old, new)
    assert rules(safe) == [("emails", "home"), *[("emails", "home", "secrets")] * 2]
    assert hashes(safe) == hashes(old)
    assert rules(with_model(safe, "jev-2")) == rules(safe)
    assert rules(with_redaction_of(new, old)) == rules(new)
    assert rules(with_redaction_of(build(root(judgment="renamed")), new)) == [("emails", "home", "secrets")]
