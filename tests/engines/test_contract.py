"""What the runner relies on, checked on every engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hunch.engines import BUILT_IN, engine_for
from hunch.engines.base import Request
from hunch.engines.distilled_folder import LearntQuestion, Meta, class_names, wording_hash, write_model
from hunch.errors import EngineError
from hunch.stats.classifier import Features, Head
from tests.doubles.services import HTTP_MODELS, serving
from tests.engines.samples import PLUGIN, QUESTIONS, answers, ask, choice, noul, request
from tests.workspace import REPOSITORY

MODELS = [*HTTP_MODELS, "local:small-1", "acme:large", "distilled:"]


def untrained_model(folder):
    """Random weights, for every question of this suite."""
    chance, heads, learnt = np.random.default_rng(0), {}, {}
    for question in QUESTIONS:
        weights = chance.normal(size=(384, len(question.labels))).astype(np.float32)
        heads[question.name] = Head(Features(np.zeros(384, np.float32), 1.0, 0), weights, weights[0] * 0)
        learnt[question.name] = LearntQuestion(
            type=question.type, question=wording_hash(question), classes=class_names(question)
        )
    return write_model(folder, "model", Meta(format=1, questions=learnt), heads).name


@pytest.fixture(params=MODELS)
def engine(request, monkeypatch, install, tmp_path):
    model = request.param + (untrained_model(tmp_path) if request.param == "distilled:" else "")
    monkeypatch.setenv("HUNCH_PRICES", "openai-compatible:qwen=1/2 system-one:laya=1")
    if model not in HTTP_MODELS:
        install(PLUGIN)
        yield engine_for(model, tmp_path)
        return
    with serving(model, monkeypatch) as service:
        service.bytes_per_token = 1
        yield engine_for(model, Path())


def test_the_suite_has_a_model_for_each_built_in_prefix():
    assert set(BUILT_IN) - {model.partition(":")[0] for model in MODELS} == set()


@pytest.mark.parametrize(
    "state", ['{"text": "Café 返金 🙂\\n\\"x\\" %s"}', '"a bare string"', '{"text": ""}']
)
def test_every_question_gets_a_valid_answer_within_the_worst_cost(engine, state):
    sent = Request(state, QUESTIONS)
    assert all(
        answer.label in each.labels for answer, each in zip(answers(engine, sent), QUESTIONS, strict=True)
    )
    for part in engine.split(sent):
        [reply] = ask(engine, part)
        assert reply.model
        assert 0 <= reply.cost <= engine.worst_cost(part)
        assert 0 <= engine.estimate(part).cost <= engine.worst_cost(part)


def test_an_answer_depends_on_neither_its_name_nor_its_neighbours(engine):
    together = answers(engine, request(questions=QUESTIONS[::-1]))[-1]
    [alone] = answers(engine, request(questions=[noul(name="renamed, at length")]))
    assert together.p_yes == pytest.approx(alone.p_yes, abs=0.02)


def test_replies_come_in_the_order_of_their_requests(engine):
    first, second = request("My parcel is late", [noul()]), request("Refund me now", [noul()])
    together = [reply.answers[0]["noul"] for reply in ask(engine, first, second)]
    assert together == pytest.approx([answers(engine, each)[0].p_yes for each in (first, second)], abs=0.02)


def test_the_fingerprint_follows_what_is_asked(engine):
    def text(question):
        return json.dumps(engine.fingerprint(question))

    assert text(noul(name="a")) == text(noul(name="b"))
    assert text(noul("It is late.")) != text(noul("It is broken."))
    assert text(choice({"a": "One", "b": "Two"})) != text(choice({"a": "One", "b": "Three"}))


def test_plans_each_question_of_an_ordinary_request_once(engine):
    assert [question for part in engine.split(request()) for question in part.questions] == list(QUESTIONS)
    assert [engine.problems(question) for question in QUESTIONS] == [[], [], []]
    assert "charged twice" in engine.preview(request())


def test_planning_needs_no_key_client_or_model_library():
    script = f"""
import sys, pathlib
from hunch.engines import engine_for
from tests.engines.samples import request
engines = [engine_for(model, pathlib.Path()) for model in {[*HTTP_MODELS, "local:small-1"]!r}]
assert "genai_prices" not in sys.modules, "a cached run would wait for the price list"
for engine in engines:
    part = engine.split(request())[0]
    engine.estimate(part), engine.worst_cost(part), engine.preview(request())
heavy = {{"aiohttp", "numpy", "onnxruntime", "tokenizers", "huggingface_hub", "pydantic_ai", "openai"}}
print(sorted(heavy & set(sys.modules)))
"""
    urls = dict.fromkeys(["OPENAI_COMPATIBLE_BASE_URL", "SYSTEM_ONE_BASE_URL"], "http://localhost:1")
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=REPOSITORY, env=os.environ | urls, text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("locl:small-1", "did you mean 'local'"),
        ("deepseek:", "must follow the colon"),
        ("system-one:laya", "SYSTEM_ONE_BASE_URL must be a URL"),
    ],
)
def test_a_model_that_cannot_be_found_says_why(model, message):
    with pytest.raises(EngineError, match=message):
        engine_for(model, Path())
