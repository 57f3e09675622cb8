"""Writes results into docs/performance.md, between its marks, and draws their plot."""

import re
from pathlib import Path

from native import ROOT
from results import Section, read_results
from tables import TABLES, families

RESULTS = ROOT / "docs" / "performance.json"
MARKS = re.compile(r"(<!-- results: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
PLOTTED = {"onnx": ("ONNX", "#2a6fbb"), "tflite": ("TFLite", "#d9822b")}


def with_tables(page: str, sections: dict[str, Section]) -> str:
    def fill(mark: re.Match[str]) -> str:
        start, key, end = mark.groups()
        draw = families if key == "operators" else TABLES[key]
        return f"{start}\n{draw(sections[key])}\n\n{end}" if key in sections else mark[0]

    return MARKS.sub(fill, page)


def plot(sections: dict[str, Section], path: Path) -> None:
    """A bar for each model, from the fastest peer's speed to Ingot's."""
    import matplotlib  # Only this needs it, so it is installed on demand.
    from matplotlib.figure import Figure

    groups = {key: sections[key].rows for key in PLOTTED if key in sections and sections[key].rows}
    count = sum(map(len, groups.values()))
    figure = Figure(figsize=(8, 1.2 + 0.22 * count), layout="constrained")
    axes = figure.subplots()
    names: list[str] = []
    for key, rows in groups.items():
        ratios = dict(sorted(((name, row.speed_up()) for name, row in rows.items()), key=lambda pair: -pair[1]))
        label, colour = PLOTTED[key]
        places = range(len(names), len(names) + len(ratios))
        bars = axes.barh(places, [ratio - 1 for ratio in ratios.values()], left=1, color=colour, label=label)
        axes.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios.values()], padding=3, fontsize=8)
        names += ratios
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(0.8, 0.85 * axes.dataLim.x0), 1.3 * axes.dataLim.x1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("Speed-up over the fastest peer, on one thread at batch 1")
    axes.set_yticks(range(count), names, fontsize=8, parse_math=False)
    axes.set_ylim(count - 0.4, -0.6)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ingot"}):
        figure.savefig(path, metadata={"Date": None})


def publish(results: Path = RESULTS) -> None:
    """The page and the plot have the name of the results."""
    sections, page = read_results(results), results.with_suffix(".md")
    page.write_text(with_tables(page.read_text(), sections))
    if any(sections[key].rows for key in PLOTTED.keys() & sections.keys()):
        plot(sections, results.with_suffix(".svg"))
