"""The /chat/completions exchange, as the engine and the writer share it."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from hunch.engines.base import CHARS_PER_TOKEN, Estimate, Refusal, Reply, Request, RetryableError
from hunch.engines.chat.logprobs import Position
from hunch.engines.hosted import HostedEngine, WireUsage, escaped_length, utf8
from hunch.engines.prices import Usage
from hunch.engines.services import ChatService
from hunch.errors import EngineError

if TYPE_CHECKING:
    from hunch.engines.http import Endpoint, Response

# What a chat template adds around a message: usually, and at most. Some bring a system prompt of their own.
TEMPLATE_TOKENS, MOST_TEMPLATE_TOKENS = 10, 100
# A router's providers have prices of their own. It is told to use none above this many times the model's.
PROVIDER_MARKUP = 4


class Message(Struct):
    content: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    refusal: Any = None


class Logprobs(Struct):
    content: list[Position] | None = None


class Choice(Struct):
    message: Message = msgspec.field(default_factory=Message)
    logprobs: Logprobs | None = None
    finish_reason: str | None = None
    error: Any = None


class _Completion(Struct):
    choices: list[Choice]
    model: str | None = None
    usage: WireUsage | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Completion).decode


class ChatModel(HostedEngine[ChatService]):
    path = "/chat/completions"
    # Seconds; None for the usual.
    timeout: float | None = None

    def __init__(self, model: str, service_model: str, service: ChatService) -> None:
        name, _, self._provider = service_model.partition("@") if service.routes else (service_model, "", "")
        super().__init__(model, name, service)

    @abstractmethod
    def _prompt(self, request: Request) -> str: ...

    @abstractmethod
    async def _send(self, endpoint: "Endpoint", request: Request) -> "Response":
        """Calls `_post` with the rest of the request's body."""

    @abstractmethod
    def _output_tokens(self) -> tuple[int, int]:
        """Usually, and at most."""

    @abstractmethod
    def _read(self, request: Request, choice: Choice) -> Any: ...

    def estimate(self, request: Request) -> Estimate:
        tokens = escaped_length(self._prompt(request)) // CHARS_PER_TOKEN + TEMPLATE_TOKENS
        return Estimate(tokens, self._price.of(Usage(tokens, self._output_tokens()[0])))

    def worst_cost(self, request: Request) -> float | None:
        cost = self._price.at_most(self._worst_usage(request))
        return cost and cost * (PROVIDER_MARKUP if self._service.routes else 1)

    def _worst_usage(self, request: Request) -> Usage:
        return Usage(len(utf8(self._prompt(request))) + MOST_TEMPLATE_TOKENS, self._output_tokens()[1])

    def _longest_input(self, request: Request) -> int:
        return int(self._worst_usage(request).input)

    @cached_property
    def _routing(self) -> dict[str, Any]:
        if not self._service.routes:
            return {}
        pinned = {"only": [self._provider], "allow_fallbacks": False} if self._provider else {"sort": "price"}
        routing: dict[str, Any] = {"require_parameters": True, **pinned}
        prompt, both = self._price.at_most(Usage(1000)), self._price.at_most(Usage(1000, 1000))
        if prompt is not None and both is not None:
            most = {"prompt": prompt, "completion": both - prompt}
            routing["max_price"] = {
                kind: round(usd * 1000 * PROVIDER_MARKUP, 9) for kind, usd in most.items()
            }
        return {"provider": routing}

    async def _post(self, endpoint: "Endpoint", request: Request, settings: dict[str, Any]) -> "Response":
        messages = [{"role": "user", "content": utf8(self._prompt(request)).decode()}]
        body = {"model": self._service_model, "messages": messages, **settings, **self._routing}
        return await endpoint.post(msgspec.json.encode(body), timeout=self.timeout)

    async def _answer(self, endpoint: "Endpoint", request: Request) -> Reply:
        response = await self._send(endpoint, request)
        if response.status != 200:
            return self._refused(endpoint, request, response)
        try:
            completion = _decode(response.body)
            choice = completion.choices[0]
        except (ValueError, RecursionError, IndexError):
            raise endpoint.failure(response, request.state) from None
        if completion.error:
            raise endpoint.failure(response, request.state)
        if choice.error or choice.finish_reason in ("error", "insufficient_system_resource"):
            raise RetryableError(f"{endpoint.name} failed in the middle of a reply", maybe_billed=True)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            answer = Refusal(f"{self._service.name} declined to answer")
        else:
            answer = self._read(request, choice)
        return self._billed([answer], completion.model, completion.usage, lambda: self._worst_usage(request))

    def _refused(self, endpoint: "Endpoint", request: Request, response: "Response") -> Reply:
        if response.status == 404 and self._service.routes and b"No endpoints" in response.body:
            raise EngineError(
                f"{endpoint.name} has no provider for {self.model} that takes all the request's settings, such as "
                f"log-probabilities, at up to {PROVIDER_MARKUP} times its price (HUNCH_PRICES states another)"
            )
        return super()._refused(endpoint, request, response)
