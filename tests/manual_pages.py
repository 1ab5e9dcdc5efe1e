"""The manual's code blocks, as its tests read them."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Block(NamedTuple):
    language: str
    code: str


def blocks(page):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [Block(*parts) for parts in found]


def code_in(page, language):
    return [block.code for block in blocks(page) if block.language == language]


def pages_with(language):
    return [page for page in PAGES if code_in(page, language)]


def commands(code):
    """Split a shell block into commands."""
    return [command.strip() for command in re.split(r"\n|&&", code.replace("\\\n", " ")) if command.strip()]


def lungsig_arguments(command):
    """Give the arguments of a `lungsig` command, or None for any other command."""
    words = shlex.split(command.removeprefix("uv run "), comments=True)
    return words[1:] if words[:1] == ["lungsig"] else None
