"""python -m drivers.parquet FOLDER PATH COUNT: writes so many of a workload's events as Parquet."""

import sys
from pathlib import Path

from peers.data import Data, repeated

if __name__ == "__main__":
    events = repeated(Data(Path(sys.argv[1])).events, int(sys.argv[3]))
    events.write_parquet(sys.argv[2], compression="snappy")
