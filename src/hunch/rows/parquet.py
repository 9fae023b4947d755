"""Parquet files, streamed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from hunch.errors import SourceError
from hunch.rows.base import BATCH_CHARS, BATCH_ROWS, Rows
from hunch.rows.files import PARQUET, broken, check_type, reading
from hunch.rows.header import spell
from hunch.rows.records import checked_text


class ParquetSource:
    def __init__(self, path: Path, names: Collection[str]) -> None:
        check_type(path, PARQUET)
        self.name = str(path)
        self._path = path.absolute()
        with self._reading():
            self._frame = pl.scan_parquet(self._path, glob=False, hive_partitioning=False, low_memory=True)
            self._columns = spell(self._frame.collect_schema().names(), names, self.name)

    def columns(self) -> list[str]:
        return list(self._columns)

    def batches(self) -> Iterator[Rows]:
        first = 1
        with self._reading():
            for frame in self._frame.collect_batches(chunk_size=BATCH_ROWS):
                for part in _parts(frame):
                    texts = [self._texts(series, first) for series in part.iter_columns()]
                    yield Rows(dict(zip(self._columns, texts)), range(first, first + part.height))
                    first += part.height

    def _texts(self, series: pl.Series, first: int) -> list[str]:
        # Python's own numbers would lose that these are in single precision.
        values = series.to_numpy() if series.dtype == pl.Float32 else series.to_list()
        texts: list[str] = []
        try:
            texts.extend(map(checked_text, values))
        except ValueError as error:
            raise broken(self.name, first + len(texts), str(error), "row") from error
        return texts

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with reading(self._path):
                yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise SourceError(f"{self.name} is not a readable Parquet file: {cause}") from error


def _parts(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    if frame.height > 1 and frame.estimated_size() > BATCH_CHARS:
        half = frame.height // 2
        yield from _parts(frame[:half])
        yield from _parts(frame[half:])
    elif frame.height:
        yield frame


open_path = ParquetSource
