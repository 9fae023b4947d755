"""One canonical text for any value, so that a row gets the same answer through every entry point."""

import json
from collections.abc import Mapping
from typing import Any


class JsonText(str):
    """The text of a nested value. The type tells redaction to look inside the strings that it holds."""

    __slots__ = ()


def cell_text(value: Any) -> str:
    """Missing values are empty, mappings and sequences are JSON, and the rest is its own text."""
    if type(value) is str or type(value) is JsonText:
        return value
    value = _plain(value)
    if value is None:
        return ""
    if isinstance(value, dict | list | tuple):
        return JsonText(json.dumps(value, ensure_ascii=False, default=_plain_or_text))
    return str(value)


def _plain(value: Any) -> Any:
    """Unwrap NumPy values and the like, and turn each library's "missing" into None."""
    if hasattr(value, "tolist"):
        # Widened directly, 0.1 in single precision would read 0.10000000149011612.
        single = getattr(value, "dtype", None) == "float32"
        value = (value.astype(str).astype(float) if single else value).tolist()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return dict(value)
    if (isinstance(value, float) and value != value) or type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value


def _plain_or_text(value: Any) -> Any:
    plain = _plain(value)
    return str(value) if plain is value else plain
