"""Markdown tables of results."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from results import Row, Section
from start import LIBRARY, PROGRAM, WEIGHTS

# Below this, a model is too small for a second thread to be asked to help.
SHARED_US = 2000


@dataclass(frozen=True)
class Column:
    title: str
    value: Callable[[Row], float | None]
    form: str = ",.2f"
    has_mean: bool = False

    def cell(self, row: Row) -> str:
        value = self.value(row)
        return "" if value is None else format(value, self.form)

    def mean(self, rows: Iterable[Row]) -> str:
        values = [value for row in rows if (value := self.value(row))]
        return f"**{statistics.geometric_mean(values):{self.form}}**" if self.has_mean and values else ""


def as_text(text: str) -> str:
    return "`" + " ".join(text.replace("`", "'").replace("|", "/").split()) + "`"


def markdown(titles: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = "|---|" + "--:|" * (len(titles) - 1)
    first, *rest = (f"| {' | '.join(cells)} |" for cells in [titles, *lines])
    return "\n".join([first, rule, *rest])


def time_cell(row: Row, title: str) -> str:
    if title not in row.us:
        return "Fails" if title in row.left_out else ""
    us = row.us[title]
    return f"{us:,.{3 if us < 1 else 2 if us < 100 else 0}f}"


def footnote(section: Section) -> str:
    rounds = sorted({row.rounds for row in section.rows.values()})
    span = " to ".join(map(str, sorted({*rounds[:1], *rounds[-1:]})))
    lines = [f"{section.setting}; medians of {span} rounds."] if rounds else []
    failures = [f"- {as_text(name)} was not timed: {as_text(why[:200])}" for name, why in section.failures.items()]
    failures += [
        f"- {title} fails on {as_text(name)}, whose speed-up is over the others: {as_text(why)}"
        for name, row in section.rows.items()
        for title, why in row.left_out.items()
    ]
    return "\n\n".join(part for part in (*lines, "\n".join(failures)) if part)


def table(section: Section, columns: Sequence[Column], first: str = "Model") -> str:
    """Each contender's time, and then the columns."""
    rows = section.rows
    titles = list(dict.fromkeys(title for row in rows.values() for title in [*row.us, *row.left_out]))
    lines = [
        [as_text(name), *(time_cell(row, title) for title in titles), *(column.cell(row) for column in columns)]
        for name, row in rows.items()
    ]
    if len(rows) > 1:
        lines.append(["Geometric mean", *[""] * len(titles), *(column.mean(rows.values()) for column in columns)])
    heads = [first, *(f"{title}, µs" for title in titles), *(column.title for column in columns)]
    return f"{markdown(heads, lines)}\n\n{footnote(section)}" if rows else footnote(section)


SPEED_UP = Column("Speed-up over the fastest", Row.speed_up, has_mean=True)
SHARE = Column("Share of peak", lambda row: row.floor_us / row.ours()[0] or None, ".0%")


def speed_ups(section: Section) -> str:
    return table(section, [SPEED_UP, SHARE])


def scaling(section: Section) -> str:
    def gain(row: Row) -> float | None:
        pooled, alone = row.ours()
        return alone / pooled if alone >= SHARED_US else None

    return table(section, [SPEED_UP, Column("Over one thread, above 2 ms", gain, has_mean=True)])


def second_to_first(section: Section) -> str:
    return table(section, [Column("Ratio", lambda row: row.ours()[1] / row.ours()[0], has_mean=True)])


def held_to_avx2(section: Section) -> str:
    def over_held(row: Row) -> float | None:
        held = [us for title, us in row.peers().items() if title.endswith("AVX2")]
        return min(held) / row.ours()[0] if held else None

    return table(section, [Column("Speed-up over the held", over_held, has_mean=True), SPEED_UP])


def products(section: Section) -> str:
    def rate(us: Callable[[Row], float]) -> Callable[[Row], float]:
        return lambda row: 2e-3 * row.multiply_adds / us(row)

    ours, peak = (
        Column("GFLOP/s", rate(lambda row: row.ours()[0]), ".1f"),
        Column("Peak", rate(lambda row: row.floor_us), ".1f"),
    )
    return table(section, [replace(SPEED_UP, title="Speed-up"), ours, peak, SHARE], "Rows x depth x columns")


def starts(section: Section) -> str:
    return table(
        section,
        [
            replace(SPEED_UP, title="Speed-up", form=".1f"),
            Column("Program, bytes", lambda row: row.bytes[PROGRAM], ",.0f"),
            Column("Of them weights", lambda row: row.bytes[WEIGHTS], ",.0f"),
            Column("Share of the library", lambda row: row.bytes[PROGRAM] / row.bytes[LIBRARY], ".1%"),
        ],
    )


def family_line(family: str, ratios: Mapping[str, float]) -> list[str]:
    groups = [[ratio for name, ratio in ratios.items() if name.endswith(size)] for size in ("small", "large")]
    means = [f"{statistics.geometric_mean(group):.1f}" if group else "" for group in groups]
    worst = min(ratios, key=ratios.__getitem__)
    return [family.capitalize(), str(len(ratios)), *means, f"{ratios[worst]:.2f}: {worst}"]


def families(section: Section) -> str:
    """Geometric means of single operators' speed-ups."""
    grouped: dict[str, dict[str, float]] = {}
    for name, row in section.rows.items():
        family, label = name.split(": ", 1)
        grouped.setdefault(family, {})[label] = row.speed_up()
    lines = [family_line(*pair) for pair in grouped.items()]
    return f"{markdown(['Family', 'Models', 'Small', 'Large', 'Worst'], lines)}\n\n{footnote(section)}"


# By the key of a section.
TABLES: dict[str, Callable[[Section], str]] = {
    "onnx": speed_ups,
    "tflite": speed_ups,
    "onnx-batch": speed_ups,
    "tflite-batch": speed_ups,
    "threads": scaling,
    "sizes": second_to_first,
    "compilers": second_to_first,
    "avx2": held_to_avx2,
    "gemm": products,
    "start": starts,
    "operators": speed_ups,
}
