"""The error that a user can put right."""

from collections.abc import Iterable


class InputError(ValueError):
    """Refused input. The message names the place and the remedy, and is shown without a traceback."""


def some(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items for a message: `a, b, c and 12 more`."""
    names = [str(item) for item in items]
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
