"""Reads the Prometheus text format."""

import re
from dataclasses import dataclass

_SAMPLE = re.compile(r"([\w:]+)(?:\{(.*)\})? (\S+)")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Sample:
    name: str
    labels: dict[str, str]
    value: float


class Metrics:
    def __init__(self, text: str):
        self.text = text
        self.samples = [
            Sample(match[1], dict(_LABEL.findall(match[2] or "")), float(match[3]))
            for match in map(_SAMPLE.match, text.splitlines())
            if match
        ]

    def series(self, metric: str, /, **labels: str) -> list[Sample]:
        return [one for one in self.samples if one.name == metric and labels.items() <= one.labels.items()]

    def value(self, metric: str, /, **labels: str) -> float:
        """The sum of the matching series. Raises KeyError if there is none, so a typo cannot read as 0."""
        found = self.series(metric, **labels)
        if not found:
            raise KeyError(f"no series {metric}{labels}")
        return sum(one.value for one in found)
