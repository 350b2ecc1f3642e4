"""Random values that several workloads need."""

import string
from bisect import bisect
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import accumulate
from typing import TypeVar

from .rules import Rng

T = TypeVar("T")

COUNTRIES = ["US", "DE", "GB", "FR", "IN", "BR", "JP", "ES", "IT", "CA", "PL", "NL", "MX", "AU",
             "SE", "TR", "KR", "CH", "ID", "BE", "AT", "NO", "DK", "PT", "CZ", "IE", "FI", "VN"]


def skewed(rng: Rng, items: Sequence[T]) -> Callable[[], T]:
    """Draws by Zipf's law: the n-th item is n times rarer than the first."""
    sums = list(accumulate(1 / rank for rank in range(1, len(items) + 1)))
    return lambda: items[bisect(sums, rng.random() * sums[-1], hi=len(items) - 1)]


def some(draw: Callable[[], T], most: int) -> list[T]:
    """The different values among `most` draws."""
    return list(dict.fromkeys(draw() for _ in range(most)))


def maybe(rng: Rng, share: float, value: T) -> T | None:
    return value if rng.random() < share else None


def word(rng: Rng, shortest: int, longest: int) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(shortest, longest)))


def digits(rng: Rng, count: int) -> str:
    return "".join(rng.choices(string.digits, k=count))


def money(cents: float) -> Decimal:
    return Decimal(int(cents)).scaleb(-2)


def moment(days: float) -> datetime:
    """So many days into 2026, to the second."""
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=int(days * 86_400))
