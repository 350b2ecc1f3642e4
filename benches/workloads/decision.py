"""What every decision workload is made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any

Record = dict[str, Any]
Tables = dict[str, Iterable[Sequence[Any]]]


@dataclass(frozen=True)
class Workload:
    model: str
    tables: Tables
    sql: str
    event: Callable[[], Record]
    decide: Callable[[Record], Record]


def hundredths(draw: Random, low: int, high: int) -> Decimal:
    return Decimal(draw.randint(low, high)).scaleb(-2)


def values(rows: Iterable[Sequence[Any]]) -> str:
    return "values " + ",".join(
        "(" + ",".join(repr(c) if isinstance(c, str) else str(c) for c in row) + ")" for row in rows
    )
