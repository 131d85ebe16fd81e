"""The rows of results, their targets, and the table in Markdown."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal


@dataclass(frozen=True)
class Target:
    relation: Literal["at most", "at least", "under"]
    limit: float

    def met_by(self, figure: float) -> bool:
        if self.relation == "under":
            return figure < self.limit
        return figure <= self.limit if self.relation == "at most" else figure >= self.limit


@dataclass(frozen=True)
class Row:
    """`measured` and `against` have a value for each round; `figure` is what the target judges."""

    measure: str
    unit: str
    measured: Sequence[float]
    against: Sequence[float]
    figure: float
    interval: tuple[float, float] | None
    target: Target | None
    met: bool | None

    @staticmethod
    def from_json(text: bytes) -> "Row":
        fields = json.loads(text)
        return Row(**{**fields, "target": fields["target"] and Target(**fields["target"])})


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Holds the true median with 95% confidence, by the sign test. It takes six values."""
    ordered, count = sorted(values), len(values)
    interval = None
    for dropped in range(count // 2):
        if 2 * sum(math.comb(count, n) for n in range(dropped + 1)) / 2**count <= 0.05:
            interval = (ordered[dropped], ordered[-1 - dropped])
    return interval


def ratio_row(
    measure: str,
    unit: str,
    measured: Sequence[float],
    against: Sequence[float],
    target: Target | None = None,
) -> Row:
    ratios = [top / bottom for top, bottom in zip(measured, against, strict=True)]
    figure = median(ratios)
    met = target.met_by(figure) if target else None
    return Row(measure, unit, measured, against, figure, median_interval(ratios), target, met)


def value_row(measure: str, unit: str, value: float, target: Target | None = None) -> Row:
    met = target.met_by(value) if target else None
    return Row(measure, unit, [value], [], value, None, target, met)


def rounded(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def cells(row: Row) -> list[str]:
    def amount(values: Sequence[float]) -> str:
        return f"{rounded(median(values))} {row.unit}" if values else ""

    ratio = rounded(row.figure) if row.against else ""
    if row.interval:
        ratio += f" ({rounded(row.interval[0])} to {rounded(row.interval[1])})"
    target = verdict = ""
    if row.target:
        target = f"{row.target.relation} {row.target.limit:g} {'' if row.against else row.unit}"
        verdict = "met" if row.met else "**missed**"
    return [row.measure, amount(row.measured), amount(row.against), ratio, target.strip(), verdict]


def markdown(rows: Sequence[Row]) -> str:
    head = ["measure", "first", "second", "ratio", "target", ""]
    lines = [f"| {' | '.join(line)} |" for line in [head, *map(cells, rows)]]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)
