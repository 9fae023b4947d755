"""The state: the part of a row that an engine sees, and the digest that addresses its answers."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256

from msgspec import Struct
from msgspec.json import Encoder, decode

from hunch.spec.redaction import Redactor

DIGEST_BYTES = 16
# The hook is for subclasses of str.
_encode = Encoder(enc_hook=str).encode


class StateRecipe(Struct, frozen=True, kw_only=True):
    columns: tuple[str, ...]
    # `state: text` sends a bare string; `state: [text]` sends an object.
    bare: bool
    # The rules of every judgment upstream, then this one's. None when there are none.
    redactor: Redactor | None
    clip: Mapping[str, int]


class StateBuilder:
    """Turns columns of cells into states as JSON text.

    The text is hashed, and verdicts are tied to that hash, so it must never change by a byte.
    """

    def __init__(self, recipe: StateRecipe) -> None:
        self._clips = [(name, recipe.clip.get(name)) for name in recipe.columns]
        fields = b", ".join(name.replace(b"%", b"%%") + b": %s" for name in _as_json(recipe.columns))
        self._template = b"%s" if recipe.bare else b"{" + fields + b"}"

    def __call__(self, redacted: Mapping[str, Sequence[str]]) -> tuple[list[str], list[bytes]]:
        """Each row's state, and its digest."""
        columns = []
        for name, clip in self._clips:
            cells = _unix_lines(redacted[name])
            columns.append(_as_json(_clipped(cells, clip) if clip else cells))
        states = list(map(self._template.__mod__, columns[0] if len(columns) == 1 else zip(*columns)))
        return list(map(bytes.decode, states)), _digests(states)


def _as_json(cells: Sequence[str]) -> list[bytes]:
    try:
        return list(map(_encode, cells))
    except UnicodeEncodeError:
        # Half of a character, which no engine could be sent.
        return [_encode(cell.encode(errors="replace").decode()) for cell in cells]


def _unix_lines(cells: Sequence[str]) -> Sequence[str]:
    if "\r" not in "".join(cells):
        return cells
    return [cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell for cell in cells]


def _clipped(cells: Sequence[str], clip: int) -> list[str]:
    if clip > 0:
        return [cell[:clip] + "…" if len(cell) > clip else cell for cell in cells]
    return ["…" + cell[clip:] if len(cell) > -clip else cell for cell in cells]


def state_digests(states: Sequence[str]) -> list[bytes]:
    """128 bits of each state's SHA-256."""
    return _digests(state.encode(errors="replace") for state in states)


def _digests(states: Iterable[bytes]) -> list[bytes]:
    return [sha256(state).digest()[:DIGEST_BYTES] for state in states]


def state_hash(digest: bytes) -> str:
    """The short form that reviews files carry."""
    return digest[:8].hex()


def shown_state(state: str, bare_name: str) -> dict[str, str]:
    """A state's cells by column, for people to read."""
    value = decode(state)
    return value if isinstance(value, dict) else {bare_name: value}


def shown_text(state: str) -> str:
    """A state of one column as its text; one of several stays JSON."""
    first, *others = shown_state(state, "").values()
    return state if others else first
