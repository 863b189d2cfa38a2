"""A table of measurements beside their targets."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    limit: float | None
    unit: str = ""
    at_least: bool = False


Samples = Iterator[tuple[Row, float]]


class Table:
    """A cell has the median of its samples, and their range. A target must be met by each sample."""

    def __init__(self, title: str, columns: Sequence[str]):
        self._title, self._columns = title, columns
        self._rows: dict[Row, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, column: str, samples: Samples) -> None:
        for row, value in samples:
            self._rows[row][column].append(value)

    def __str__(self) -> str:
        heading = [self._title, *self._columns, "Target", "Met"]
        lines = [heading, ["---"] * len(heading), *map(self._line, self._rows)]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _line(self, row: Row) -> list[str]:
        cells = [row.name, *(_cell(row, self._rows[row][column]) for column in self._columns)]
        if row.limit is None:
            return [*cells, "", ""]
        values = [value for some in self._rows[row].values() for value in some]
        met = min(values) >= row.limit if row.at_least else max(values) <= row.limit
        return [
            *cells,
            f"{'≥' if row.at_least else '≤'} {row.limit:g} {row.unit}".strip(),
            "yes" if met else "**no**",
        ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cell(row: Row, values: list[float]) -> str:
    if not values:
        return ""
    spread = f" ({_number(min(values))} to {_number(max(values))})" if min(values) != max(values) else ""
    return f"{_number(statistics.median(values))} {row.unit}".strip() + spread
