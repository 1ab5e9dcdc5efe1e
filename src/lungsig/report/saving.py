"""Save a figure as `savefig` would, but measure each text once, and make one tick for each axis."""

import io
from functools import lru_cache
from typing import Any

from matplotlib.artist import Artist, allow_rasterization
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

from lungsig.report.svg import POINTS_PER_INCH, tidied


def saved(figure: Figure, formats: dict[str, int]) -> dict[str, bytes]:
    """Return the file of each format, `svg` or `png`, at its dots per inch. The figure can't be changed afterwards."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if axes.axison and (ticks := _Ticks(axis)).can_stand_in():
                axes.add_artist(ticks)
                axis.set_visible(False)
    return {form: _svg(figure, dpi) if form == "svg" else _png(figure, dpi) for form, dpi in formats.items()}


def _svg(figure: Figure, dpi: int) -> bytes:
    figure.set_dpi(POINTS_PER_INCH)
    width, height = figure.get_size_inches()
    vectors = _Svg(*figure.bbox.size, file := io.StringIO(), image_dpi=dpi, metadata={"Date": None})
    renderer: Any = MixedModeRenderer(figure, width, height, dpi, vectors)
    figure.draw(renderer)
    renderer.finalize()
    return tidied(file.getvalue().encode())


def _png(figure: Figure, dpi: int) -> bytes:
    figure.set_dpi(dpi)
    width, height = map(round, figure.bbox.size)
    figure.draw(renderer := _Agg(width, height, dpi))
    # Without the alpha channel, compressing takes half the time.
    pixels = Image.frombuffer("RGBX", (width, height), renderer.buffer_rgba()).convert("RGB")
    pixels.save(file := io.BytesIO(), "png", dpi=(dpi, dpi), compress_level=3)
    return file.getvalue()


class _Ticks(Artist):
    """Draws an axis's label and major ticks by moving one tick along it. matplotlib makes five artists for each."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.set(zorder=axis.get_zorder(), clip_on=False)
        self._axis, self._places = axis, axis.get_majorticklocs()
        self._labels = axis.get_major_formatter().format_ticks(list(self._places))

    def can_stand_in(self) -> bool:
        """Say whether the axis has nothing else to show, such as a common factor of its numbers."""
        return self._axis.get_scale() == "linear" and not self._axis.get_major_formatter().get_offset()

    @allow_rasterization
    def draw(self, renderer: RendererBase) -> None:
        low, high = sorted(self._axis.get_view_interval())
        slack = 1e-10 * (high - low)
        for place, label in zip(self._places, self._labels, strict=True):
            if low - slack <= place <= high + slack:
                (tick,) = self._axis.get_major_ticks(1)
                tick.update_position(place)
                tick.label1.set_text(label)
                tick.draw(renderer)
        self._axis.label.draw(renderer)


class _Measuring(RendererBase):
    """Shares the sizes of texts among all figures and formats. Unhinted, a text has one size in points."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        width, height, descent = (self.points_to_pixels(length) for length in _size_in_points(s, prop))
        return width, height, descent  # type: ignore[return-value]


class _Svg(_Measuring, RendererSVG):
    pass


class _Agg(_Measuring, RendererAgg):
    pass


@lru_cache(maxsize=8192)
def _size_in_points(text: str, font: FontProperties) -> tuple[float, float, float]:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)
