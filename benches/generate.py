#!/usr/bin/env python3
"""Write a benchmark workload: a model, its tables, events and the right answers.

FOLDER receives model.toml and its tables, events.csv, events.jsonl, workload.json (the rules as
data, for translating them to other engines) and expected.jsonl: what
`rowmatch run model.toml events.jsonl --emit ids` prints for the first events, worked out by testing
every row in plain Python.
"""

import argparse
import gc
from pathlib import Path

from workloads import WORKLOADS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS))
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--rows", type=int, help="each workload has a usual number")
    parser.add_argument("--events", type=int, help="likewise")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    # Nothing here is garbage before the end, and looking for it doubles the time.
    gc.disable()
    workload = WORKLOADS[args.name]
    workload.write(args.folder, args.rows or workload.sizes[-1], args.events or workload.events,
                   args.seed)
