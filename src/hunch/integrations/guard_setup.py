"""Adding the command guard to a project's settings for Claude Code and Codex."""

import json
from collections.abc import Collection
from pathlib import Path

from hunch import recipes
from hunch.disk import write_text
from hunch.errors import UsageError

_COPIED = ("command_guard.yml", "commands.csv", "NOTICE.md")
_MARK = "hunch hook run"
_FALLBACK = """ || echo '{"systemMessage": "hunch could not be started, so this command was not checked"}'"""
# Codex has no way to ask the person, so there a doubtful command is denied.
AGENTS = {
    "claude": (".claude/settings.json", f'{_MARK} "$CLAUDE_PROJECT_DIR/hunch/command_guard.yml"'),
    "codex": (
        ".codex/hooks.json",
        f'{_MARK} --deny "$(git rev-parse --show-toplevel)/hunch/command_guard.yml"',
    ),
}


def install(folder: Path, agents: Collection[str]) -> list[Path]:
    """The files that it wrote. All settings are read first, so that nothing is written if any is unreadable."""
    settings = {
        folder / file: _with_hook(folder / file, command) for file, command in map(AGENTS.__getitem__, agents)
    }
    contents = {file: text for file, text in settings.items() if text}
    recipe = recipes.folder_of("agent-commands")
    contents |= {
        own: (recipe / name).read_bytes() for name in _COPIED if not (own := folder / "hunch" / name).exists()
    }
    ignore = folder / ".gitignore"
    ignored = ignore.read_bytes() if ignore.exists() else b""
    if b".hunch/" not in ignored.split():
        contents[ignore] = (
            ignored + (b"\n" if ignored and not ignored.endswith(b"\n") else b"") + b".hunch/\n"
        )
    for file, content in contents.items():
        write_text(file, content)
    return list(contents)


def _with_hook(file: Path, command: str) -> bytes | None:
    """None when it has the hook already."""
    try:
        settings = json.loads(file.read_bytes().strip() or "{}") if file.exists() else {}
        groups = settings.setdefault("hooks", {}).setdefault("PreToolUse", [])
        if _MARK in json.dumps(groups):
            return None
        groups.append(
            {"matcher": "Bash", "hooks": [{"type": "command", "command": command + _FALLBACK, "timeout": 30}]}
        )
    except ValueError as error:
        raise UsageError(f"{file} is not valid JSON ({error}); nothing was written") from None
    except AttributeError:
        raise UsageError(
            f"{file}: hooks.PreToolUse is not a list inside two objects; nothing was written"
        ) from None
    return (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
