"""Draws ratio against speed, from the tables of the performance page, so that each figure is written once."""

import sys
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from matplotlib import pyplot
from matplotlib.axes import Axes

# The section whose first table a panel shows, the panel's title, and the unit of its speeds.
PANELS = [
    ("In Spark, measured", "26 shuffles of plain Spark, on one CPU core: measured", "MB/s"),
    ("On the GPU, modelled", "cuDF tables on an H100: modelled, not measured", "GB/s"),
]
OUR_COLOUR = "#d9480f"
PEER_COLOUR = "#495057"
LEADER_COLOUR = "#ced4da"

# Where labels go, as fractions of the best ratio and of the highest speed.
LABEL_LIFT = 1 / 40
LABEL_LINE_HEIGHT = 1 / 13
LABEL_GAP = 1 / 16
LEFTMOST_LABEL = 1 / 3


class Codec(NamedTuple):
    name: str
    ratio: float
    compress: float
    decompress: float


def first_table(page: str, section: str) -> list[Codec]:
    lines = page.split(f"\n## {section}\n")[1].splitlines()
    rows = takewhile(lambda line: line.startswith("|"), dropwhile(lambda line: not line.startswith("|"), lines))
    _header, _rule, *body = rows
    cells = [row.replace(",", "").strip("|").split("|")[: len(Codec._fields)] for row in body]
    return [Codec(name.strip(), *map(float, figures)) for name, *figures in cells]


def draw_panel(axes: Axes, codecs: list[Codec], title: str, unit: str) -> None:
    fastest = max(codec.decompress for codec in codecs)
    best_ratio = max(codec.ratio for codec in codecs)
    label_height = 0.0
    for codec in sorted(codecs, key=lambda codec: codec.ratio):
        colour = OUR_COLOUR if codec.name.startswith("shufflepack") else PEER_COLOUR
        axes.plot([codec.compress, codec.decompress], [codec.ratio] * 2, color=colour, linewidth=1)
        axes.plot(codec.compress, codec.ratio, "o", color=colour)
        axes.plot(codec.decompress, codec.ratio, "o", color=colour, markerfacecolor="white")
        if codec.decompress == fastest:
            middle = (codec.compress + codec.decompress) / 2
            above = codec.ratio + LABEL_LIFT * best_ratio
            axes.text(middle, above, codec.name, color=colour, ha="center", weight="bold")
            continue
        # Codecs of about one ratio get their labels one above the other.
        label_height = max(codec.ratio, label_height + LABEL_LINE_HEIGHT * best_ratio)
        axes.annotate(
            codec.name,
            (codec.decompress, codec.ratio),
            (max(codec.decompress + LABEL_GAP * fastest, LEFTMOST_LABEL * fastest), label_height),
            color=colour,
            va="center",
            arrowprops={"arrowstyle": "-", "color": LEADER_COLOUR, "shrinkB": 4, "relpos": (0, 0.5)},
        )
    axes.set(xlim=(0, 1.05 * fastest), ylim=(1, 1.1 * best_ratio), ylabel="Compression ratio")
    axes.set(title=title, xlabel=f"{unit} to compress (●) and to decompress (○)")
    axes.spines[["top", "right"]].set_visible(False)


def main(page: Path, chart: Path) -> None:
    # A fixed salt and no date give the same file for the same figures.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9, "axes.titlesize": 10})
    figure, panels = pyplot.subplots(ncols=len(PANELS), figsize=(9.6, 3.2), layout="constrained")
    for axes, (section, title, unit) in zip(panels, PANELS):
        draw_panel(axes, first_table(page.read_text(encoding="utf-8"), section), title, unit)
    figure.savefig(chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
