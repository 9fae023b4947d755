"""Writing a file whole or not at all, so that a reader never meets half of one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hunch.errors import SourceError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, in a folder of its own. A link is followed, and the file stays as private as it was."""
    target = Path(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix=".hunch-draft-", dir=target.parent) as folder:
        draft = Path(folder, "draft")
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SourceError(f"{path} cannot be written: {error.strerror or error}") from error


def write_text(path: Path, text: str | bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(text.encode(errors="replace") if isinstance(text, str) else text)


def remove(path: Path) -> None:
    with writing(path):
        path.unlink(missing_ok=True)
