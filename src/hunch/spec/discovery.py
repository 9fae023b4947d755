"""Finding the specs under a folder, among whatever other YAML is there."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from hunch.spec.load import SUFFIXES

_SPEC_LINE = re.compile(
    rb"""(^|[{,]\s*)(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?["']?judgment["']?\s*:""", re.MULTILINE
)


def spec_files(root: Path, skip: Callable[[str], bool]) -> Iterator[Path]:
    """`skip` picks folders by name. Installed packages are always left out."""
    for folder, below, names in os.walk(root):
        if "pyvenv.cfg" in names:
            below[:], names = [], []
        below[:] = sorted(name for name in below if name != "node_modules" and not skip(name))
        files = (Path(folder, name) for name in sorted(names) if name.lower().endswith(SUFFIXES))
        yield from filter(_may_be_a_spec, files)


def _may_be_a_spec(file: Path) -> bool:
    """One that cannot be read may be; loading it says what is wrong."""
    try:
        # Without its zeros, ASCII in UTF-16 reads as it does in UTF-8.
        return file.is_file() and bool(_SPEC_LINE.search(file.read_bytes().replace(b"\0", b"")))
    except OSError:
        return True
