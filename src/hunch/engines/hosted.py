"""What all engines behind an HTTP service share: the address, the key, the price, the limits and the bill."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar
from urllib.parse import SplitResult, urlsplit

from msgspec import Struct

from hunch.engines.base import CHARS_PER_TOKEN, Engine, Refusal, Reply, Request
from hunch.engines.prices import FlatPrice, ListPrice, Price, Usage, stated_price
from hunch.engines.services import Service
from hunch.errors import EngineError
from hunch.spec.model import Question

if TYPE_CHECKING:
    from hunch.engines.http import Endpoint, Response

S = TypeVar("S", bound=Service)

LOOPBACK = ("localhost", "127.0.0.1", "::1")
REMEMBERED_QUESTIONS = 1024
_TOO_LONG = re.compile(
    rb"max_tokens_exceeded|context_length_exceeded|exceed_context_size|maximum context length"
    rb"|number of tokens allowed|exceeds? (the )?(\w+ )?context|too long",
    re.IGNORECASE,
)


class _TokenDetails(Struct, gc=False):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _CostDetails(Struct, gc=False):
    upstream_inference_cost: float | None = None


class WireUsage(Struct, gc=False):
    """A reply's `usage`, under each of the names that services give its parts."""

    input_tokens: int | None = None
    prompt_tokens: int | None = None
    total_input_tokens: int | None = None
    completion_tokens: int | None = None
    input_tokens_details: _TokenDetails | None = None
    prompt_tokens_details: _TokenDetails | None = None
    prompt_cache_hit_tokens: int | None = None
    cost: float | None = None
    is_byok: bool | None = None
    cost_details: _CostDetails | None = None

    def counted(self) -> Usage | None:
        tokens = self.input_tokens or self.prompt_tokens or self.total_input_tokens
        if not tokens or tokens < 0:
            return None
        details = self.input_tokens_details or self.prompt_tokens_details or _TokenDetails()
        read = min(max(self.prompt_cache_hit_tokens or details.cached_tokens or 0, 0), tokens)
        written = min(max(details.cache_write_tokens or 0, 0), tokens - read)
        return Usage(tokens, max(self.completion_tokens or 0, 0), read, written)

    def charged(self) -> float | None:
        """OpenRouter says what it charged. With the user's own provider key, that provider bills the rest."""
        if self.cost is None or self.cost < 0:
            return None
        upstream = self.is_byok and self.cost_details and self.cost_details.upstream_inference_cost
        return self.cost + (upstream or 0.0)


class HostedEngine(Engine, Generic[S]):
    # Under the base URL.
    path: ClassVar[str] = ""

    def __init__(self, model: str, service_model: str, service: S) -> None:
        self.model = model
        # The name that the service knows the model by.
        self._service_model = service_model
        self._service = service
        self._url = self._base_url(os.environ.get(f"{service.stem}_BASE_URL", "").strip() or service.base_url)
        default = service.base_url and self._base_url(service.base_url)
        public = self._url._replace(netloc=self._url.netloc.rpartition("@")[2].lower(), query="")
        self.identity = model if public == default else f"{model}@{public.geturl()}"
        self._price = stated_price(model) or self._usual_price()
        self._cuts_after = self._context_length()
        self.max_tokens = self._cuts_after // CHARS_PER_TOKEN if self._cuts_after else service.max_tokens
        self._endpoint: Endpoint | None = None
        self._key: str | None = None

    def _base_url(self, text: str | None) -> SplitResult:
        try:
            url = urlsplit(text or "")
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid:
            example = self._service.base_url or "http://localhost:8000/v1"
            raise EngineError(f"{self._service.stem}_BASE_URL must be a URL such as {example}")
        return url._replace(path=self._base_path(url.path.rstrip("/")), fragment="")

    def _base_path(self, given: str) -> str:
        """People give the host alone, the API's root or the whole endpoint."""
        return given.removesuffix(self.path) or urlsplit(self._service.base_url or "/v1").path

    def _usual_price(self) -> Price:
        # Ollama passes its cloud models on to a paid service.
        if self._service.self_hosted and self._url.hostname in LOOPBACK and not self.model.endswith("cloud"):
            return FlatPrice(0, 0)
        return ListPrice(self._service.price_list, self._service_model)

    def _context_length(self) -> int | None:
        service, variable = self._service, f"{self._service.stem}_CONTEXT_LENGTH"
        if not (text := os.environ.get(variable, "").strip()):
            return service.cuts_after_by_model.get(self._service_model, service.cuts_after)
        if not text.isdecimal() or int(text) < CHARS_PER_TOKEN:
            raise EngineError(f"{variable} is {text!r}; it must be a number of tokens, such as 8192")
        return int(text)

    @abstractmethod
    def _longest_input(self, request: Request) -> int:
        """The most tokens that the model could have to hold at once. No token is shorter than a byte."""

    @abstractmethod
    async def _answer(self, endpoint: "Endpoint", request: Request) -> Reply: ...

    def problems(self, question: Question) -> list[str]:
        service, found = self._service, []
        limits = {"choice": ("options", service.max_options), "score": ("levels", service.max_levels)}
        if question.type in limits:
            items, most = limits[question.type]
            if len(question.labels) > most:
                return [f"it has {len(question.labels)} {items}; {service.name} takes at most {most}"]
        if self._would_be_cut(Request('""', (question,))):
            found.append(f"it {self._cut_reason()}")
        return found

    def _would_be_cut(self, request: Request) -> bool:
        return self._cuts_after is not None and self._longest_input(request) > self._cuts_after

    def _cut_reason(self) -> str:
        return (
            f"could be over {self._cuts_after:,} tokens, past which {self._service.name} may cut it without "
            f"saying so (if the model reads more, set {self._service.stem}_CONTEXT_LENGTH)"
        )

    def prepare(self, notify: Callable[[str], None]) -> None:
        self._connect()

    def _connect(self) -> "Endpoint":
        variables = self._service.key_variables or (f"{self._service.stem}_API_KEY",)
        variable = next((name for name in variables if os.environ.get(name, "").strip()), variables[0])
        key = os.environ.get(variable, "").strip()
        if not key and self._service.needs_key:
            raise EngineError(
                f"{self.model} needs an API key: set {variable}, or use the embedded model local:small-1"
            )
        if not (key.isascii() and key.isprintable()):
            raise EngineError(f"{variable} holds a line break or another character that no API key has")
        if self._endpoint is None or key != self._key:
            from hunch.engines.http import Endpoint

            url = self._url._replace(path=self._url.path + self.path).geturl()
            self._endpoint, self._key = Endpoint(self._service.name, url, key, variable), key
        return self._endpoint

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        endpoint = self._endpoint or self._connect()
        return [
            self._refusal(request, f"the row {self._cut_reason()}; shorten it with `clip`")
            if self._would_be_cut(request)
            else await self._answer(endpoint, request)
            for request in requests
        ]

    def _billed(
        self, answers: Sequence[Any], model: str | None, usage: WireUsage | None, worst: Callable[[], Usage]
    ) -> Reply:
        """A reply with its cost. One that does not say what it used is taken to have used the most it could."""
        counted = (usage and usage.counted()) or worst()
        cost = usage.charged() if usage else None
        if cost is None:
            cost = self._price.of(counted, model)
        return Reply(answers=answers, model=model or self.model, tokens=int(counted.input), cost=cost)

    def _refused(self, endpoint: "Endpoint", request: Request, response: "Response") -> Reply:
        """A reply of refusals where the row is the cause. Any other failure is raised."""
        status, body, name = response.status, response.json(), self._service.name
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(response.body)):
            return self._too_long(request)
        match status, body:
            case 403, None:
                return self._refusal(request, f"blocked by the firewall in front of {name}")
            case (403, {"error": {"metadata": {"reasons": _}}}) | (
                400,
                {"error": {"code": "invalid_prompt"}},
            ):
                return self._refusal(request, f"blocked by the moderation of {name}")
            case (400 | 404, _) if _names_unknown_model(body):
                raise EngineError(f"{endpoint.name} has no model {self._service_model!r}")
        raise endpoint.failure(response, request.state)

    def _too_long(self, request: Request) -> Reply:
        limit = f", which reads {self._service.max_tokens:,} tokens" if self._service.max_tokens else ""
        return self._refusal(request, f"too long for {self._service.name}{limit}; shorten it with `clip`")

    def _refusal(self, request: Request, reason: str) -> Reply:
        return Reply(answers=[Refusal(reason)] * len(request.questions), model=self.model)


def _names_unknown_model(body: Any) -> bool:
    error = body.get("detail", body.get("error")) if isinstance(body, dict) else None
    message = error.get("message") if isinstance(error, dict) else error
    pattern = r"unknown model|model\b.{0,200}\b(not exist|not found)|not a valid model"
    return isinstance(message, str) and bool(re.search(pattern, message[:400], re.IGNORECASE))


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def utf8(text: str) -> bytes:
    # Half a surrogate pair, as a clipped JSON log can hold, is not UTF-8 and would fail the whole request.
    return text.encode("utf-8", "replace")


def escaped_length(text: str) -> int:
    """The length of JSON text once each UTF-16 unit outside ASCII is written as a six-character escape."""
    if text.isascii():
        return len(text)
    plain = len(text.encode("ascii", "ignore"))
    return plain + 6 * (len(text.encode("utf-16-le", "surrogatepass")) // 2 - plain)
