"""The ways in which a table's tests can serve as the keys of a hash join.

Left alone, Polars and DuckDB test every pair of event and row as soon as a condition has a
wildcard, a prefix or a list. These are the rewrites with which an expert avoids that.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from workloads.rules import Term

# A test, or the text of a formula.
Test = Term | str


@dataclass(frozen=True)
class Probe:
    """An event's key, for Polars and in DuckDB's SQL."""

    polars: pl.Expr
    sql: str
    is_list: bool = False
    # With these, the key is how many of them are not above the field that `sql` names.
    edges: pl.Series | None = None


@dataclass(frozen=True, eq=False)
class Key:
    """Rows with the same `shape` are joined together, on any of their `values`.

    A null shape is that of a row which this key cannot find, such as one with a wildcard.
    """

    tests: tuple[Test, ...]
    shape: pl.Expr
    values: pl.Expr
    probe: Callable[[int], Probe]
    # Whether a pair that is joined passes `tests` for certain.
    is_exact: bool
    # The work of computing an event's key, in tests of one pair.
    cost: float = 0


def cell(term: Term) -> pl.Expr:
    return pl.col(f"t_{term.column}")


def filled(value: pl.Expr) -> pl.Expr:
    return pl.when(value.is_not_null()).then(0)


def equality(term: Term) -> Key:
    probe = Probe(pl.col(term.field), f'"{term.field}"', term.op == "has")
    return Key((term,), filled(cell(term)), pl.concat_list(cell(term)), lambda _: probe, True)


def affixes(term: Term, rows: pl.DataFrame) -> Iterator[Key]:
    """A join for each length, or fewer joins on lengths that are rounded down."""
    side = "left" if term.op == "startsWith" else "right"

    def part(text: pl.Expr, length: int | pl.Expr) -> pl.Expr:
        return text.str.head(length) if side == "left" else text.str.tail(length)

    whole = cell(term).str.len_chars().cast(pl.Int32)
    shortest = rows.select(whole.min()).item() or 0
    for step in 1, 4, 16:
        length = (whole - shortest) // step * step + shortest
        yield Key((term,), length, pl.concat_list(part(cell(term), length)),
                  lambda n: Probe(part(pl.col(term.field), n), f'{side}("{term.field}", {n})'),
                  step == 1, cost=2)


def substrings(term: Term, rows: pl.DataFrame) -> Key:
    """A join on the first letters of each word. Polars finds them with Aho-Corasick."""
    length = rows.select(cell(term).str.len_chars().min()).item()
    start, field = cell(term).str.head(length), f'"{term.field}"'
    starts = rows.select(start.drop_nulls().unique()).to_series().implode()
    probe = Probe(pl.col(term.field).str.extract_many(starts, overlapping=True).list.unique(),
                  f"list_distinct([{field}[i:i + {length - 1}] "
                  f"FOR i IN range(1, length({field}) - {length - 2})])", True)
    return Key((term,), filled(start), pl.concat_list(start), lambda _: probe, False, cost=30)


def covering(low: Term, high: Term, bin_of: Callable[[pl.Expr], pl.Expr], last: int, probe: Probe,
             cost: float) -> Key:
    """Repeats each row for every bin that its range touches, unless those are very many."""
    first, final = bin_of(cell(low)).fill_null(0), bin_of(cell(high)).fill_null(last)
    narrow = (final - first < 256) & (cell(low).is_not_null() | cell(high).is_not_null())
    return Key((low, high), pl.when(narrow).then(0),
               pl.int_ranges(first, pl.when(narrow).then(final + 1).otherwise(first)),
               lambda _: probe, False, cost)


def even_bins(low: Term, high: Term, start: float, width: float, last: int) -> Key:
    def bin_of(value: pl.Expr) -> pl.Expr:
        return ((value.cast(pl.Float64) - start) * (1 / width)).clip(0, last).cast(pl.Int64)

    scaled = f'("{low.field}"::DOUBLE - {start:.17e}) * {1 / width:.17e}'
    probe = Probe(bin_of(pl.col(low.field)), f"floor(least(greatest({scaled}, 0), {last}))::BIGINT")
    return covering(low, high, bin_of, last, probe, cost=0.5)


def ranked_bins(low: Term, high: Term, edges: pl.Series) -> Key:
    def bin_of(value: pl.Expr) -> pl.Expr:
        rank = pl.lit(edges).search_sorted(value, side="right").cast(pl.Int64)
        return pl.when(value.is_not_null()).then(rank)

    probe = Probe(bin_of(pl.col(low.field)), low.field, edges=edges)
    return covering(low, high, bin_of, len(edges), probe, cost=len(edges).bit_length() / 2)


def ranges(low: Term, high: Term, rows: pl.DataFrame) -> Iterator[Key]:
    edges = rows.select(cell(low).drop_nulls().unique().sort()).to_series()
    if len(edges) < 2:
        return
    yield from (ranked_bins(low, high, edges.gather_every(step)) for step in (1, 16))
    if edges.dtype.is_numeric():
        start, span = float(edges[0]), float(edges[-1] - edges[0])
        usual: Any = rows.select((cell(high) - cell(low)).mean()).item() or span
        for width in 4 * usual, usual, usual / 4, usual / 32:
            yield even_bins(low, high, start, width, int(span / width))


def keys(tests: list[Test], rows: pl.DataFrame) -> Iterator[Key]:
    for test in tests:
        match test:
            case Term(op="==" | "in" | "has"):
                yield equality(test)
            case Term(op="startsWith" | "endsWith"):
                yield from affixes(test, rows)
            case Term(op="contains"):
                yield substrings(test, rows)
            case Term(op=">" | ">="):
                for high in tests:
                    if isinstance(high, Term) and high.field == test.field and "<" in high.op:
                        yield from ranges(test, high, rows)
