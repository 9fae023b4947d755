"""Keeps a cell of a CSV file from running as a formula, in a way that can be undone exactly.

The usual guard, an apostrophe, cannot be told from one that belongs to the text. Ours adds an invisible
WORD JOINER to it. Nobody types that pair, so other people's cells are never changed, and since the mark
is in the cell it survives sorting, copying and saving again.
"""

import re
from collections.abc import Iterable

MARK = "'\u2060"

# A plain negative number is no formula, and other programs should still read it as a number.
_NEEDS_MARK = re.compile(rf"[=+@\t\r]|-(?![0-9]+(\.[0-9]+)?\Z)|{MARK}")


def guard(text: str) -> str:
    """The text as it is written into a CSV or TSV file."""
    return MARK + text if _NEEDS_MARK.match(text) else text


def guarded(row: Iterable[object]) -> list[object]:
    """A row with its texts guarded. A look at the first character clears most of them."""
    return [guard(cell) if isinstance(cell, str) and cell[:1] in "=+-@\t\r'" else cell for cell in row]


def unguard(cell: str) -> str:
    """The inverse of `guard`. A cell that `guard` cannot have written is returned as it is."""
    return cell[len(MARK) :] if cell.startswith(MARK) and _NEEDS_MARK.match(cell, len(MARK)) else cell
