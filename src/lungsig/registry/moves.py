"""The history of a study's champion, as its registered model's tags hold it."""

import json
from collections.abc import Mapping
from typing import Any

Move = dict[str, Any]


def moves_in(tags: Mapping[str, str], champion: str) -> list[Move]:
    """Return every change of champion, oldest first. `champion` is the version that has the alias now."""
    moves = [json.loads(tags[key]) for key in sorted(tags) if key.startswith("history.")]
    # A command that was killed may have recorded its move and not made it.
    if moves and moves[-1].get("pending") and moves[-1]["version"] != champion:
        moves.pop()
    return [{key: value for key, value in move.items() if key != "pending"} for move in moves]
