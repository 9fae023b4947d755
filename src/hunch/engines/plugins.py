"""Engines from other packages, found through the `hunch.engines` entry points."""

import inspect
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from hashlib import sha256
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from hunch.answers import InvalidAnswerError, checked_answer
from hunch.engines.base import CHARS_PER_TOKEN, Engine, Estimate, Reply, Request, RetryableError
from hunch.engines.hosted import escaped_length, json_text, utf8
from hunch.engines.prices import Usage, stated_price
from hunch.errors import EngineError
from hunch.spec.model import Question

GROUP = "hunch.engines"


def installed() -> list[EntryPoint]:
    return sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, package_of(entry)))


def package_of(entry: EntryPoint) -> str:
    return f"{entry.dist.name}=={entry.dist.version}" if entry.dist else "unversioned"


def load(claims: Sequence[EntryPoint]) -> Any:
    """The object behind a prefix, from the entry points that claim it, or an EngineError that says why not."""
    entry = claims[0]
    name = f"the plugin for {entry.name}: ({package_of(entry)})"
    if len(claims) > 1:
        raise EngineError(f"{' and '.join(map(package_of, claims))} both claim {entry.name}:; uninstall one")
    try:
        plugin = entry.load()
        plugin = plugin() if isinstance(plugin, type) else plugin
    except (Exception, SystemExit) as error:
        raise EngineError(f"{name} failed to load: {type(error).__name__}: {error}") from error
    if not inspect.iscoroutinefunction(getattr(plugin, "answer", None)):
        raise EngineError(f"{name} needs an `async def answer(model, state, questions)`")
    concurrency = getattr(plugin, "concurrency", None)
    if concurrency is not None and not (isinstance(concurrency, int) and concurrency > 0):
        raise EngineError(f"{name} has concurrency {concurrency!r}; it must be a whole number, 1 or more")
    return plugin


class PluginEngine(Engine):
    def __init__(self, model: str, claims: Sequence[EntryPoint]) -> None:
        self.model = model
        self._plugin = load(claims)
        self._adapter = str(getattr(self._plugin, "adapter", None) or package_of(claims[0]))
        self.identity = f"{model}#{self._adapter}"
        self.concurrency = getattr(self._plugin, "concurrency", None)
        self._key_variable: str | None = getattr(self._plugin, "key", None)
        self._price = stated_price(model)

    def hunch_ai_key(self, state: str, question: Question) -> str:
        asked = {"model": self.model, "state": json.loads(state), "question": question.sent}
        return sha256(utf8(json_text(asked | {"adapter": self._adapter}))).hexdigest()

    def _arguments(self, request: Request) -> tuple[str, Any, dict[str, Any]]:
        """Copies, since a plugin may change what it is given."""
        questions = {question.name: deepcopy(dict(question.sent)) for question in request.questions}
        return self.model, json.loads(request.state), questions

    def estimate(self, request: Request) -> Estimate:
        return Estimate(escaped_length(_sent(request)) / CHARS_PER_TOKEN, self.worst_cost(request))

    def worst_cost(self, request: Request) -> float | None:
        if (declared := getattr(self._plugin, "worst_cost", None)) is None:
            return self._price.of(Usage(len(utf8(_sent(request))))) if self._price else None
        try:
            worst = declared(*self._arguments(request))
        except (Exception, SystemExit) as error:
            raise self._failure("worst_cost", error) from error
        if not _is_amount(worst):
            raise EngineError(f"{self.model}: `worst_cost` gave {worst!r}; it must be an amount in USD")
        return float(worst)

    def prepare(self, notify: Callable[[str], None]) -> None:
        if self._key_variable and not self._key():
            raise EngineError(f"{self.model} needs an API key: set {self._key_variable}")

    def _key(self) -> str:
        return os.environ.get(self._key_variable or "", "").strip()

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        return [await self._answer(request) for request in requests]

    async def _answer(self, request: Request) -> Reply:
        try:
            given = await self._plugin.answer(*self._arguments(request))
        except RetryableError:
            raise
        except (Exception, SystemExit) as error:
            raise self._failure("answer", error) from error
        if not isinstance(given, Mapping) or not isinstance(given.get("answers"), Mapping):
            raise EngineError(f'{self.model}: `answer` must return {{"answers": {{id: answer}}}}')
        tokens, cost = given.get("tokens") or 0, given.get("cost")
        if not _is_amount(tokens) or not (cost is None or _is_amount(cost)):
            raise EngineError(f"{self.model}: `cost` and `tokens` must be numbers, 0 or more")
        if cost is None:
            cost = self._price.of(Usage(int(tokens))) if self._price and tokens else self.worst_cost(request)
        answers = [given["answers"].get(question.name) for question in request.questions]
        fatal = self._first_fault(request, answers)
        cost = None if cost is None else float(cost)
        return Reply(answers=answers, model=self.model, tokens=int(tokens), cost=cost, fatal=fatal)

    def _first_fault(self, request: Request, answers: list[Any]) -> str | None:
        """A plugin's bad answer is a bug in it, which asking again would only pay for again."""
        for question, raw in zip(request.questions, answers):
            try:
                checked_answer(question.type, question.labels, raw)
            except InvalidAnswerError as error:
                return f"{self.model} gave an invalid answer to {question.name}: {error}"
        return None

    def _failure(self, member: str, error: BaseException) -> EngineError:
        said = str(error).replace(self._key(), "[key]") if self._key() else str(error)
        return EngineError(f"{self.model}: `{member}` raised {type(error).__name__}: {said[:300]}")


def _sent(request: Request) -> str:
    return request.state + "".join(json_text(question.sent) for question in request.questions)


def _is_amount(value: Any) -> bool:
    try:
        return not isinstance(value, bool | str) and 0 <= float(value) < math.inf
    except (TypeError, ValueError):
        return False
