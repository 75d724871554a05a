"""The figure that every plot is drawn on. Importing this loads matplotlib."""

import io
from typing import Any

from matplotlib import figure, font_manager, rcParams

# matplotlib's own font has no CJK. These come with Linux, macOS and Windows.
_FALLBACK_FONTS = "Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei"


class Figure(figure.Figure):
    """Shows itself in a notebook without pyplot, so nothing keeps it alive or shows it twice."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def verbatim() -> dict[str, Any]:
    """Text properties for a user's label: no mathtext, and a font that has its script."""
    installed = font_manager.get_font_names()
    fallbacks = [name for name in _FALLBACK_FONTS if name in installed]
    return {"parse_math": False, "usetex": False, "family": rcParams["font.family"] + fallbacks}
