"""A MkDocs hook that fills in the reference pages from the code.

A page asks with a comment, which a git host doesn't show: `<!-- commands -->`, `<!-- api: PACKAGE -->`
for all of a package's public names, or `<!-- class: PATH -->` for one class.
"""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

from typer import Context
from typer.main import get_command

from lungsig.cli.main import app


def on_page_markdown(markdown: str, **_: Any) -> str:
    markdown = re.sub("<!-- commands -->", lambda _: "\n\n".join(describe("lungsig", get_command(app))), markdown)
    markdown = re.sub(r"<!-- class: ([\w.]+) -->", r"::: \1", markdown)
    return re.sub(r"<!-- api: ([\w.]+) -->", lambda found: "\n\n".join(public_names(found[1])), markdown)


def describe(name: str, command: Any) -> Iterator[str]:
    """Give what `--help` says of a command and of its subcommands, in Markdown."""
    yield f"## {name}"
    yield command.help
    context = Context(command)
    rows = [row(*record) for parameter in command.params if (record := parameter.get_help_record(context))]
    if rows:
        yield "\n".join(["| argument or option | meaning |", "|---|---|", *rows])
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from describe(f"{name} {word}", subcommand)


def row(usage: str, meaning: str) -> str:
    return f"| `{usage}` | {meaning} |"


def public_names(package_name: str) -> Iterator[str]:
    """Point mkdocstrings at each public name. The packages import lazily, so it can't find them by itself."""
    package = importlib.import_module(package_name)
    for name in package.__all__:
        public = getattr(package, name)
        is_on_the_learners_page = package_name == "lungsig" and hasattr(public, "fit")
        if not (inspect.ismodule(public) or is_on_the_learners_page):
            yield f"::: {public.__module__}.{name}"
