"""What the models share: onnxruntime sessions, tokenising, and running sequences across the cores."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Event, Lock
from typing import Any, TypeVar

# onnxruntime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import os

import numpy as np
import onnxruntime
import tokenizers
from msgspec import Struct
from numpy.typing import NDArray

from hunch.engines.local.download import TOKENIZER
from hunch.errors import EngineError

Floats = NDArray[np.float32]
Notify = Callable[[str], None]
Model = TypeVar("Model")
Runnable = TypeVar("Runnable")
Ids = NDArray[np.int64]

# Enough to keep a core busy, and few enough for the activations to stay in its cache.
TOKENS_PER_PASS = 512
# English has about four. Text beyond this many for each token allowed is cut without being tokenised.
MAX_CHARACTERS_PER_TOKEN = 16


class Tokens(Struct, frozen=True):
    # Without special tokens.
    ids: list[int]
    truncated: bool


class Tokenizer:
    """The tokenizer of a BERT-like model, which frames its input as [CLS] text [SEP]."""

    def __init__(self, folder: Path) -> None:
        self._compiled = tokenizers.Tokenizer.from_file(folder / TOKENIZER).compile()
        self.start, self.end = self._compiled.encode("", padding=None, truncation=None).ids

    def tokens(self, text: str, limit: int) -> Tokens:
        head = text[: limit * MAX_CHARACTERS_PER_TOKEN]
        ids = self._compiled.encode(
            # JSON can carry half a surrogate pair, which the tokenizer rejects.
            head.encode(errors="replace").decode(),
            add_special_tokens=False,
            # A "[SEP]" in a row is text, and must not end it.
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids
        return Tokens(ids[:limit], len(ids) > limit or len(head) < len(text))


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Explains a failure to load the model in `folder`."""
    try:
        yield
    except Exception as error:  # The three libraries' errors share no other base.
        raise EngineError(
            f"cannot load the model in {folder}: {error}\n"
            f"If its files are damaged, delete {folder.parent.parent} and it will be downloaded again."
        ) from error


def open_session(graph: Path, weights: Mapping[str, Floats] | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    # A session with no threads of its own survives a fork. The cores run separate passes instead.
    options.intra_op_num_threads = 1
    # Memory plans are kept for each input shape, and shapes seldom repeat.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    if weights:
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight) for weight in weights.values()]
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run_by_length(
    forward: Callable[[Ids], Floats], sequences: Sequence[list[int]], stop: Event | None
) -> list[Floats]:
    """`forward`'s output for each sequence. Raises CancelledError soon after `stop` is set.

    Only sequences of one length share a pass. Nothing is padded, so no work is wasted and no output
    depends on its neighbours.
    """
    by_length = defaultdict(list)
    for index, sequence in enumerate(sequences):
        by_length[len(sequence)].append(index)
    passes = []
    for length, indexes in sorted(by_length.items(), reverse=True):
        size = max(TOKENS_PER_PASS // length, 1)
        passes += [indexes[start : start + size] for start in range(0, len(indexes), size)]

    def run(indexes: list[int]) -> Floats:
        if stop and stop.is_set():
            raise CancelledError
        return forward(np.array([sequences[index] for index in indexes], dtype=np.int64))

    outputs: dict[int, Floats] = {}
    for indexes, rows in zip(passes, _workers(os.getpid()).map(run, passes)):
        outputs.update(zip(indexes, rows))
    return [outputs[index] for index in range(len(sequences))]


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Ray, like most schedulers, says here how many cores a worker has.
    given = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(given) if given.isdecimal() and int(given) else cores
    return ThreadPoolExecutor(cores, thread_name_prefix="hunch-model")


_loaded: dict[Hashable, Any] = {}
_locks: dict[int, Lock] = {}


def loaded(kind: Callable[[Model, Notify], Runnable], model: Model, notify: Notify) -> Runnable:
    """Once in each process: a fork may copy a lock, ours or onnxruntime's, while it is held."""
    process = os.getpid()
    with _locks.setdefault(process, Lock()):
        if (process, model) not in _loaded:
            _loaded[process, model] = kind(model, notify)
        found: Runnable = _loaded[process, model]
        return found
