"""The questions that a Pydantic AI agent sends, as a spec."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from hunch.api.fields import agents_name, extra, fields_of, is_model, without_none
from hunch.api.models import snake_case, spec_of
from hunch.errors import UsageError, needing

with needing("decisions"):
    from pydantic_ai import Agent, AgentRunError, ToolOutput, UserError
    from pydantic_ai.models import override_allow_model_requests
    from pydantic_ai.models.decision import DecisionModel, DecisionRequest, DecisionResponse

# Two prompts, to tell whether the questions depend on the prompt.
_PROMPTS = ("The first text to judge.", "Quite another one, with 42 in it?")


def spec_from_agent(
    agent: Agent[Any, Any],
    *,
    state: str,
    judgment: str | None = None,
    model: str | None = None,
    source: str | None = None,
    key: str = "id",
    deps: Any = None,
    **spec: Any,
) -> dict[str, Any]:
    """A spec that asks exactly what the agent would, recorded with no model call.

    `state` is the column that holds the agent's prompt.
    """
    if not isinstance(state, str):
        raise TypeError("state must name the one column that holds the agent's prompt")
    model = model or _jev_model(agent)
    # A thread has no running loop, and none of the caller's `agent.override(model=…)`.
    with ThreadPoolExecutor(1) as thread:
        first, second = thread.map(lambda prompt: _record(agent, prompt, deps), _PROMPTS)
    if first.state != _PROMPTS[0]:
        raise UsageError("the agent sends more than its prompt, as with a system_prompt; use `instructions`")
    if first.questions != second.questions:
        raise UsageError(
            "the agent's instructions depend on the prompt, so its questions differ for each row"
        )
    if _asks_a_route(first):
        raise UsageError("the agent asks a route question first; give it one output type and no tools")
    output = _unwrapped(agent.output_type)
    fields = _field_extras(output)
    questions = {
        name.replace(".", "__"): _as_sent(question) | _extras(name, fields)
        for name, question in first.questions.items()
    }
    for field, extras in fields.items():
        if extras and not any(_extras(name, {field: extras}) for name in first.questions):
            raise UsageError(f"the agent asks no question about {field}, so {list(extras)} would be lost")
    name = judgment or (snake_case(output.__name__) if is_model(output) else "agent")
    return spec_of(name, model, key, state, questions, source, spec)


def _unwrapped(output: Any) -> Any:
    """The one output type, which may be given in a list or a marker."""
    if isinstance(output, list | tuple):
        return _unwrapped(output[0])
    return _unwrapped(output.output) if isinstance(output, ToolOutput) else output


def _jev_model(agent: Agent[Any, Any]) -> str:
    own = agent.model
    name = own if isinstance(own, str) else f"{own.system}:{own.model_name}" if own else ""
    if not name.startswith("typesafe:"):
        raise UsageError("the agent's model is not TypeSafe's, so name the engine with model=")
    return name.removeprefix("typesafe:")


class _Recorded(BaseException):
    """Not an Exception, so that none of the agent's own handlers can retry or fall back."""

    def __init__(self, request: DecisionRequest) -> None:
        self.request = request


class _Recorder(DecisionModel[None]):
    # Jev's limits: they decide whether whole numbers become a score or a choice.
    max_choice_options = 255
    max_score_levels = 10
    model_name = system = "recorder"
    base_url = ""

    async def decide(self, request: DecisionRequest, model_settings: Any) -> DecisionResponse:
        raise _Recorded(request)


def _record(agent: Agent[Any, Any], prompt: str, deps: Any) -> DecisionRequest:
    try:
        with override_allow_model_requests(True):
            asyncio.run(agent.run(prompt, model=_Recorder(), deps=deps))
    except _Recorded as recorded:
        return recorded.request
    except (UserError, AgentRunError) as error:
        raise UsageError(f"a decision model cannot answer for this agent: {error}") from error
    raise UsageError("the agent asks no question")


def _asks_a_route(request: DecisionRequest) -> bool:
    """An output class may have a field called `route` too, but a field's question names its field."""
    route = request.questions.get("route")
    return route is not None and not (isinstance(route.instructions, dict) and "field" in route.instructions)


def _as_sent(question: Any) -> dict[str, Any]:
    parts = asdict(question)
    if parts["type"] == "noul" and parts["criteria"]:
        parts["criteria"] = {side: text for side, text in parts["criteria"].items() if text is not None}
    return {name: parts[name] for name in ("type", "instructions", "criteria") if parts[name] is not None}


def _field_extras(cls: Any, prefix: str = "") -> dict[str, dict[str, Any]]:
    """Each field's hunch keys, under the dotted name that Pydantic AI gives it."""
    found: dict[str, dict[str, Any]] = {}
    for name, info in fields_of(cls).items():
        path, inner = (
            prefix + agents_name(name if is_model(cls) else None, info),
            without_none(info.annotation)[0],
        )
        found |= _field_extras(inner, f"{path}.") if is_model(inner) else {path: extra(info, "hunch")}
    return found


def _extras(question: str, fields: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if question in fields:
        return fields[question]
    for field, extras in fields.items():
        if question.startswith(f"{field}."):
            # One option of a list. Its gold cell lists options, as a multi's does.
            multi = {"_multi": [field.replace(".", "__"), question.removeprefix(f"{field}.")]}
            return extras | (multi if "gold" in extras else {})
    return {}
