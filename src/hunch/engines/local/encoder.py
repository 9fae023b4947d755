"""A sentence encoder: texts in, unit vectors out."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event

import numpy as np
from msgspec import Struct
from safetensors.numpy import load_file

from hunch.engines.local.catalog import ENCODER_WORD_EMBEDDINGS, ENCODERS, EncoderModel
from hunch.engines.local.download import model_folder
from hunch.engines.local.runtime import Floats, Ids, Tokenizer, loaded, loading, open_session, run_by_length

# What a checkpoint holds beyond the weights of its graph.
_UNUSED = re.compile(r"^pooler\.|position_ids$")


class Encoded(Struct, frozen=True):
    # One row of unit length for each text, so that a dot product is a cosine.
    vectors: Floats
    truncated: list[bool]


class SentenceEncoder:
    def __init__(self, model: EncoderModel, notify: Callable[[str], None]) -> None:
        self.model = model
        folder = model_folder(model, notify)
        with loading(folder):
            self._tokenizer = Tokenizer(folder)
            if model.graph:
                weights = load_file(folder / model.weights)
                self._words = weights.pop(ENCODER_WORD_EMBEDDINGS)
                layers = {name: weight for name, weight in weights.items() if not _UNUSED.search(name)}
                self._session = open_session(Path(__file__).with_name("graphs") / model.graph, layers)
            else:
                self._session = open_session(folder / model.weights)
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]

    def embed(self, texts: Sequence[str], stop: Event | None = None) -> Floats:
        return self.encode(texts, stop).vectors

    def encode(self, texts: Sequence[str], stop: Event | None = None) -> Encoded:
        tokens = [self._tokenizer.tokens(text, self.model.max_tokens - 2) for text in texts]
        sequences = [[self._tokenizer.start, *each.ids, self._tokenizer.end] for each in tokens]
        vectors = np.array(run_by_length(self._forward, sequences, stop), dtype=np.float32)
        return Encoded(vectors.reshape(len(texts), self.dimensions), [each.truncated for each in tokens])

    def _forward(self, ids: Ids) -> Floats:
        inputs = (
            {"words": self._words[ids]}
            if self.model.graph
            else {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        )
        pooled = self._session.run(None, inputs)[0].mean(axis=1)
        vectors: Floats = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return vectors


def encoder_named(name: str, notify: Callable[[str], None]) -> SentenceEncoder:
    return loaded(SentenceEncoder, ENCODERS[name], notify)
