"""The scales that expression values come on."""

from typing import Literal

Scale = Literal["counts", "fpkm", "tpm", "linear", "log2", "log-ratio"]

# Both are in base 2; a reader converts other bases. The other scales are linear and never negative.
LOG_SCALES: tuple[Scale, ...] = ("log2", "log-ratio")
