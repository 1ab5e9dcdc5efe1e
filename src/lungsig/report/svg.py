"""Make matplotlib's SVG files smaller, and cut pictures out of them without drawing again."""

import re
from collections.abc import Mapping

POINTS_PER_INCH = 72
# The start of the `gid` of each of a figure's own artists.
PART = "part-"
PATHS, EXTRA_DIGITS = re.compile(rb'<path d="[^"]*"'), re.compile(rb"(?<=\.\d\d)\d+")
# Indentation, and turns of no degrees.
IDLE_MARKUP = re.compile(rb'\n +(?=<)| transform="rotate\(-0 [\d. -]*\)"')
CONTROL_CHARACTERS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
DEFINITIONS, PART_START = re.compile(rb"<defs>.*?</defs>", re.DOTALL), re.compile(rb'<g id="%b(\w+)">' % PART.encode())
NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'


def tidied(svg: bytes) -> bytes:
    """Round the paths to a hundredth of a point, which halves them, and drop the characters that XML forbids."""
    svg = PATHS.sub(lambda path: EXTRA_DIGITS.sub(b"", path[0]).replace(b" \n", b""), svg)
    return CONTROL_CHARACTERS.sub(b" ", IDLE_MARKUP.sub(b"", svg))


class Parts:
    """A figure's SVG, taken apart at the artists whose `gid` is `PART` and a name."""

    def __init__(self, svg: bytes) -> None:
        # A marker is defined where it is first used, and serves later parts too.
        self._definitions = b"".join(DEFINITIONS.findall(svg))
        body = DEFINITIONS.sub(b"", svg).rpartition(b"</g>")[0]
        _, *pieces = PART_START.split(body)
        self._parts = {name.decode(): part for name, part in zip(pieces[::2], pieces[1::2], strict=True)}

    def picture(self, width: float, height: float, shifts: Mapping[str, tuple[float, float]]) -> bytes:
        """Show the parts that are named, each moved so far right and down. All lengths are in inches."""
        across, down = f"{width * POINTS_PER_INCH:g}", f"{height * POINTS_PER_INCH:g}"
        opening = f'<svg {NAMESPACES} width="{across}pt" height="{down}pt" viewBox="0 0 {across} {down}">'
        pieces = [opening.encode(), self._definitions, b'<rect width="100%" height="100%" fill="#fff"/>']
        for name, (x, y) in shifts.items():
            pieces += [b'<g transform="translate(%g %g)">' % (x * POINTS_PER_INCH, y * POINTS_PER_INCH)]
            pieces += [self._parts[name]]
        return b"".join([*pieces, b"</svg>"])
