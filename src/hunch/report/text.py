"""Small pieces of terminal text. Whatever came from a row or an engine goes through `printable`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

# Control characters, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot drive the terminal. Line feeds stay."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def excerpt(value: object, width: int = 60) -> str:
    """A value on one line."""
    whole = "" if value is None else str(value)
    text = whole[: width + 2].strip(" ")
    # A long list is mostly rows whose start needs no tidying.
    if len(text) <= width or "  " in text or not text.isprintable():
        text = printable(" ".join(whole[: width * 4].split()))
    return text if len(text) <= width else text[: width - 1] + "…"


def money(usd: float | None) -> str:
    return "cost unknown" if usd is None else f"${usd:,.5f}"


def counted(number: int, noun: str, digits: str = ",") -> str:
    return f"{number:{digits}} {noun}{'' if number == 1 else 's'}"


def short_path(path: str | Path) -> str:
    """From the working folder, if it is under it."""
    return str(Path(path).relative_to(Path.cwd()) if Path(path).is_relative_to(Path.cwd()) else path)


def aligned(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """Rows of cells as lines, each column as wide as its widest cell."""
    from rich.cells import cell_len

    cells = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*cells)]
    return [
        (
            indent + "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths))
        ).rstrip()
        for row in cells
    ]


def as_json(report: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(report, enc_hook=_plain)).decode()


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def escaped(text: str) -> str:
    """For Markdown, on one line."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@!]", r"\\\g<0>", " ".join(text.split()))
