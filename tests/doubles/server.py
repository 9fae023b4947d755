"""A loopback HTTP service with latency, a rate limit and faults. Subclasses add a wire format.

It speaks HTTP/1.1 straight on a socket, since a web framework would cost more CPU than the clients that
the benchmarks measure against it.
"""

import argparse
import asyncio
import contextlib
import math
import threading
import time
import traceback
from abc import abstractmethod
from email.utils import formatdate
from typing import NamedTuple

import msgspec

from tests.doubles.limits import KINDS, make_limiter


class Call(NamedTuple):
    method: str
    # With any query.
    target: str
    # Names in lower case.
    headers: dict
    body: bytes


class Double:
    """Use as a context manager. Every option is also an attribute, which may be set while it runs.

    latency       seconds before each reply
    rate_limit    requests a second; None for no limit
    limiter       "bucket" (holding `burst` requests), or a "fixed" or "sliding" `window` of seconds
    retry_after   how a 429 says when to return: None, "seconds", "date" or "ms"
    fault         fn(request_number, body) -> None | "drop" | "hang" | (status, json_or_text[, headers]),
                  with requests numbered from 1
    record        keep `requests` (parsed bodies) and `calls` (raw), refused ones included
    """

    # What the stats endpoint reports.
    counters = ("received", "throttled", "peak_in_flight", "connections", "billed_tokens", "billed_cost")

    def __init__(
        self,
        *,
        key="test-key-5f2a9c",
        port=0,
        latency=0.0,
        rate_limit=None,
        limiter="bucket",
        burst=None,
        window=1.0,
        retry_after=None,
        fault=None,
        record=True,
    ):
        self.key, self.port, self.latency, self.fault, self.record = key, port, latency, fault, record
        self.rate_limit, self.limiter, self.burst, self.window = rate_limit, limiter, burst, window
        self.retry_after = retry_after
        self.in_flight = 0
        self.transports = set()
        self.reset()

    def reset(self):
        """Forget all that was received."""
        self.requests, self.calls = [], []
        self._limit = self._admit = None
        for name in self.counters:
            setattr(self, name, 0)

    @abstractmethod
    def respond(self, call, body):
        """The (status, json_or_text[, headers]) for a call. `body` is its parsed JSON, or None."""

    @abstractmethod
    def slow_down(self):
        """The body of a 429."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(
            self._loop.create_server(lambda: _Connection(self), "127.0.0.1", self.port, backlog=1024)
        )
        self.port = self._server.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._stop)
        self._thread.join()
        self._loop.close()

    def _stop(self):
        self._server.close()
        for transport in list(self.transports):
            transport.abort()
        self._loop.call_soon(self._loop.stop)

    def handle(self, call):
        """What to do about a call, and after how many seconds."""
        if call.target == "/stats":
            return (200, {name: getattr(self, name) for name in self.counters}), 0
        if call.target == "/configure":
            self.reset()
            vars(self).update(msgspec.json.decode(call.body))
            return (200, {}), 0
        if call.method != "POST":
            return self.respond(call, None), 0
        try:
            body = msgspec.json.decode(call.body)
        except (ValueError, RecursionError):
            body = None
        self.received += 1
        if self.record:
            self.requests.append(body)
            self.calls.append(call)
        if self.rate_limit and (wait := self._wait_for_limit()):
            self.throttled += 1
            return (429, self.slow_down(), self._retry_headers(wait)), 0
        fault = self.fault and self.fault(self.received, body)
        return fault or self.respond(call, body), self.latency

    def _wait_for_limit(self):
        limit = (self.limiter, self.rate_limit, self.burst, self.window)
        if limit != self._limit:
            self._limit, self._admit = limit, make_limiter(*limit)
        return self._admit(time.monotonic())

    def _retry_headers(self, wait):
        return {
            None: {},
            "seconds": {"Retry-After": math.ceil(wait)},
            "ms": {"retry-after-ms": math.ceil(wait * 1000)},
            "date": {"Retry-After": formatdate(math.ceil(time.time() + wait), usegmt=True)},
        }[self.retry_after]

    @classmethod
    def main(cls):
        """Serve, and print the URL. GET /stats counts; POST /configure resets and sets options."""
        parser = argparse.ArgumentParser(description=cls.main.__doc__, argument_default=argparse.SUPPRESS)
        parser.add_argument("--port", type=int)
        parser.add_argument("--key")
        parser.add_argument("--latency", type=float)
        parser.add_argument("--rate", type=float, dest="rate_limit")
        parser.add_argument("--limiter", choices=KINDS)
        parser.add_argument("--burst", type=float)
        parser.add_argument("--window", type=float)
        parser.add_argument("--retry-after", choices=("seconds", "date", "ms"))
        with cls(record=False, **vars(parser.parse_args())) as double, contextlib.suppress(KeyboardInterrupt):
            print(double.url, flush=True)
            threading.Event().wait()


class _Connection(asyncio.Protocol):
    def __init__(self, double):
        self.double = double
        self.buffer = bytearray()
        self.busy = False

    def connection_made(self, transport):
        self.transport = transport
        self.double.transports.add(transport)
        self.double.connections += 1

    def connection_lost(self, error):
        self.double.transports.discard(self.transport)
        self._set_busy(False)

    def _set_busy(self, busy):
        double = self.double
        double.in_flight += busy - self.busy
        double.peak_in_flight = max(double.peak_in_flight, double.in_flight)
        self.busy = busy

    def data_received(self, data):
        self.buffer += data
        if (call := self._take_call()) is None:
            return
        self._set_busy(True)
        try:
            outcome, delay = self.double.handle(call)
        except Exception:
            # A mistake in a test's own callback: show it, with a status that is not retried.
            traceback.print_exc()
            outcome, delay = (418, "the double raised an exception"), 0
        close = call.headers.get("connection", "").lower() == "close"
        if delay:
            asyncio.get_running_loop().call_later(delay, self._finish, outcome, close)
        else:
            self._finish(outcome, close)

    def _take_call(self):
        head_end = self.buffer.find(b"\r\n\r\n")
        if head_end < 0:
            return None
        first, *lines = self.buffer[:head_end].decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in [line.partition(":") for line in lines]}
        end = head_end + 4 + int(headers.get("content-length", 0))
        if len(self.buffer) < end:
            return None
        body = bytes(self.buffer[head_end + 4 : end])
        del self.buffer[:end]
        method, target, _ = first.split(" ")
        return Call(method, target, headers, body)

    def _finish(self, outcome, close):
        if outcome == "hang" or self.transport.is_closing():
            return
        self._set_busy(False)
        if outcome == "drop":
            self.transport.abort()
            return
        self.transport.write(_response(*outcome))
        if close:
            self.transport.close()


def _response(status, content, headers=None):
    if isinstance(content, str):
        kind, body = "text/html", content.encode()
    else:
        kind, body = "application/json", msgspec.json.encode(content)
    head = f"HTTP/1.1 {status} Status\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
    for name, value in (headers or {}).items():
        head += f"{name}: {value}\r\n"
    return head.encode() + b"\r\n" + body
