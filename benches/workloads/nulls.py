#!/usr/bin/env python3
"""Write a trades workload in which a tenth of each field's values are null.

The arguments and the files written are those of generate.py.
"""

import math

from generate import WORKLOADS, Builder, Filter, Formula, Record, Rng, main

NULL_SHARE = 0.1


def without_nulls(event: Record) -> Record:
    """The predicates have no negation, so null acts as NaN does: it passes no test."""
    return {name: math.nan if value is None else value for name, value in event.items()}


def null_safe(predicate: Formula) -> Formula:
    return Formula(predicate.text, lambda event: predicate.holds(without_nulls(event)))


def with_nulls(build: Builder) -> Builder:
    def nullable(rng: Rng, size: int) -> Filter:
        plain = build(rng, size)
        assert isinstance(plain, Filter)
        return Filter(
            {name: f"{kind}?" for name, kind in plain.fields.items()},
            [null_safe(predicate) for predicate in plain.predicates],
            lambda: {name: None if rng.random() < NULL_SHARE else value
                     for name, value in plain.event().items()},
        )

    return nullable


if __name__ == "__main__":
    main({f"{name}-nulls": (with_nulls(build), rows) for name, (build, rows) in WORKLOADS.items()
          if name.startswith("trades")})
