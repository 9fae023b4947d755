"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import contains
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from msgspec import Struct
from msgspec.structs import replace

from hunch.errors import SourceError
from hunch.rows.base import BATCH_CHARS, BATCH_ROWS, Rows
from hunch.rows.files import TextFile, broken
from hunch.rows.grid import Grid
from hunch.rows.guard import MARK, unguard
from hunch.rows.header import HEAD_ROWS, find_header, matches, span
from hunch.rows.limits import CELL_TOO_LONG, LINE_TOO_LONG, MAX_CELL_CHARS, MAX_LINE_CHARS

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"
# Lines are read this many characters at a time, and no batch is larger than such a block.
_BLOCK_CHARS = BATCH_CHARS // 8


class _Head(Struct, frozen=True):
    """The top of a file as one separator splits it, from the header down."""

    separator: str
    spaced: bool
    line: int
    rows: list[list[str]]
    # How many lines the title and the header take up.
    skip: int


class DelimitedSource:
    def __init__(self, path: Path, names: Collection[str]) -> None:
        # The limit belongs to the whole process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))
        self.name = str(path)
        self._file = TextFile(path)
        self._head = self._read_head(names)
        self._grid = Grid(self.name, self._head.line, self._head.rows, names)

    def columns(self) -> list[str]:
        return list(self._grid.columns)

    def batches(self) -> Iterator[Rows]:
        with self._file.open() as file:
            for rows, lines in self._records(file):
                if batch := self._grid.batch(rows, lines):
                    yield batch

    def _records(self, file: TextIO) -> Iterator[tuple[list[list[str]], Sequence[int]]]:
        """The rows under the header, a batch at a time, with the line on which each starts."""
        done = sum(1 for _ in islice(file, self._head.skip))
        plain = True
        while block := self._block(file, done):
            if plain and (whole := self._one_to_a_line(block)):
                whole = _unguarded(whole, block)
                for start in range(0, len(whole), BATCH_ROWS):
                    part = whole[start : start + BATCH_ROWS]
                    yield part, range(done + 1, (done := done + len(part)) + 1)
                continue
            plain = False
            # A quoted cell may run on past the end of the block, into the file.
            reader = self._reader(chain(block, file))
            first, end = done + 1, done + len(block)
            while done < end:
                rows, lines = [], [done + 1]
                try:
                    for row in islice(reader, BATCH_ROWS):
                        rows.append(row)
                        lines.append(line := first + reader.line_num)
                        if line > end:
                            break
                except csv.Error as error:
                    raise broken(self.name, lines[-1], _cause(error)) from None
                done = lines.pop() - 1
                yield _unguarded(rows, chain.from_iterable(rows)), lines

    def _reader(self, lines: Iterable[str]) -> "Reader":
        return csv.reader(
            lines, delimiter=self._head.separator, strict=True, skipinitialspace=self._head.spaced
        )

    def _one_to_a_line(self, block: list[str]) -> list[list[str]] | None:
        """The block's rows, if none spans lines. Then their lines need no counting."""
        try:
            rows = list(self._reader(block))
        except csv.Error:
            return None
        return rows if len(rows) == len(block) else None

    def _block(self, file: TextIO, done: int) -> list[str]:
        block = file.readlines(_BLOCK_CHARS)
        if block and len(block[-1]) > MAX_LINE_CHARS:
            raise broken(self.name, done + len(block), LINE_TOO_LONG)
        return block

    def _read_head(self, names: Collection[str]) -> _Head:
        with self._file.open() as file:
            top = next(self._file.lines(file), "")
        if re.match(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', top) or top.strip() in ("[", "{"):
            raise SourceError(f"{self.name} holds JSON; save it with one object to a line, named .jsonl")
        declared = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', top, re.IGNORECASE)
        usual = "\t" if self._file.path.suffix.lower() in (".tsv", ".tab") else ","
        heads, errors = [], []
        for separator in declared[1] if declared else dict.fromkeys(usual + SEPARATORS):
            try:
                heads.append(self._split_head(separator, names, skip=1 if declared else 0))
            except SourceError as error:
                errors.append(error)
        if not heads:
            raise errors[0]
        head = max(heads, key=lambda head: _fit(head, names))
        # Under the wrong separator a broken header would pass as one odd column.
        if errors and len(head.rows[0]) == 1 and '"' in head.rows[0][0]:
            raise errors[0]
        # With one column there is nothing to separate, and a comma is part of the text.
        return replace(head, separator=_NO_SEPARATOR, rows=head.rows[:1]) if len(head.rows[0]) == 1 else head

    def _split_head(self, separator: str, names: Collection[str], skip: int, spaced: bool = False) -> _Head:
        rows: list[list[str]] = []
        extents = []
        failure = SourceError(f"{self.name} is empty: it has no header")
        with self._file.open() as file:
            lines = islice(self._file.lines(file), skip, None)
            reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
            done, chars = skip, 0
            try:
                for row in reader:
                    if span(row):
                        rows.append(list(map(unguard, row)))
                        extents.append((done + 1, skip + reader.line_num))
                    done = skip + reader.line_num
                    chars += sum(map(len, row))
                    if len(rows) == HEAD_ROWS or chars > BATCH_CHARS:
                        break
            except csv.Error as error:
                # Below the header, this is reported when the rows are read.
                failure = broken(self.name, done + 1, _cause(error))
        if not rows:
            raise failure
        at = find_header(rows, names)
        if not spaced and _is_spaced(rows[at:]):
            return self._split_head(separator, names, skip, spaced=True)
        return _Head(separator, spaced, extents[at][0], rows[at:], extents[at][1])


def _unguarded(rows: list[list[str]], text: Iterable[str]) -> list[list[str]]:
    """`text` is the rows in whichever pieces are quickest to search."""
    return [list(map(unguard, row)) for row in rows] if any(map(contains, text, repeat(MARK))) else rows


def _fit(head: _Head, names: Collection[str]) -> tuple[int, bool, bool, int]:
    """How well a separator explains the top of a file. The best fit is used; the first wins a tie."""
    header = head.rows[0]
    width = span(header)
    regular = sum(span(row) <= width <= len(row) for row in head.rows)
    return matches(header, names), width > 1, regular * 2 > len(head.rows), width


def _is_spaced(rows: list[list[str]]) -> bool:
    """Whether the file is typed as `a, b, c`, so that the spaces belong to the separator."""
    in_header = [cell.startswith(" ") for cell in rows[0][1:] if cell]
    in_rows = [cell.startswith(" ") for row in rows[1:] for cell in row[1:] if cell]
    return bool(in_header) and all(in_header) and sum(in_rows) * 2 >= len(in_rows)


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"{CELL_TOO_LONG}, or a quote is never closed"
    if "end of data" in str(error):
        return "a quote opens in this row and is never closed"
    return 'a quote in this row is not closed, or text follows it; inside quotes, write a quote as ""'


open_path = DelimitedSource
