"""The operator's memory and descriptors over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from hack import procfs
from hack.procfs import MIB

# What the allocator and the pool of idle connections account for.
RESIDENT_SLACK = MIB
DESCRIPTOR_SLACK = 8


@dataclass(frozen=True)
class Usage:
    resident: float
    descriptors: float

    @classmethod
    def of(cls, pid: int) -> Self:
        return cls(procfs.resident(pid), procfs.descriptors(pid))

    @classmethod
    def typical(cls, samples: Sequence["Usage"]) -> Self:
        return cls(median(one.resident for one in samples), median(one.descriptors for one in samples))

    def __str__(self) -> str:
        return f"{self.resident / MIB:.1f} MiB, {self.descriptors:.0f} descriptors"


def growth(early: Usage, late: Usage) -> Iterator[str]:
    if late.resident > early.resident + RESIDENT_SLACK:
        yield f"resident memory grew by {(late.resident - early.resident) / MIB:.1f} MiB"
    if late.descriptors > early.descriptors + DESCRIPTOR_SLACK:
        yield f"open descriptors grew by {late.descriptors - early.descriptors:.0f}"
