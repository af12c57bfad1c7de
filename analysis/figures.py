"""The look of every figure, and how one is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fx.featurestore.destinations import new_file
from fx.schemas.exceptions import UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442")
"""Okabe and Ito's, which readers with any common colour blindness tell apart."""
GREY = "#777777"

_FORMATS = ("png", "pdf", "svg")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "savefig.bbox": "tight",
    "pdf.fonttype": 42,
    # Users' names appear in labels, and a $ in one must not start a formula.
    "text.parse_math": False,
}


def figure_format(path: str | Path) -> str:
    """Call it before long work, so that a wrong suffix is refused at once."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in _FORMATS:
        raise UsageError(f"A figure is saved as .png, .pdf or .svg, so {path} needs one of those endings.")
    return suffix


@contextmanager
def styled_figure(width: float, height: float) -> Iterator["Figure"]:
    """A figure of this size in inches. Draw and save it inside the block."""
    import matplotlib
    from cycler import cycler
    from matplotlib.figure import Figure

    with matplotlib.rc_context({**_STYLE, "axes.prop_cycle": cycler(color=COLOURS)}):
        yield Figure((width, height), layout="constrained")


@contextmanager
def figure(path: str | Path, width: float, height: float) -> Iterator["Figure"]:
    """A styled figure that replaces `path` when the block ends."""
    format = figure_format(path)
    with styled_figure(width, height) as drawn:
        yield drawn
        with new_file(Path(path), overwrite=True) as sink:
            drawn.savefig(sink, format=format)
