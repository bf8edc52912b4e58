"""Whole-process time against the peer pipeline, and time and memory at scale. Linux only.

python benchmarks/speed.py [one] [m3] [10k] [scale]      (all of them by default)
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from accuracy import long_frame, m3_series
from made_up import history
from timing import HINDSHEET, in_turn, with_memory

PEER = [sys.executable, Path(__file__).with_name("peer.py")]
RACES = {
    "one": ("One series, 36 months", lambda: history(1, 36), 11),
    "m3": ("M3 monthly, 1,428 series", lambda: long_frame(m3_series("monthly"), "MS"), 3),
    "10k": ("10,000 series of 60 months", lambda: history(10_000, 60), 1),
}


def commands(folder: Path, frame: pd.DataFrame):
    source = folder / "history.csv"
    frame.to_csv(source, index=False)
    return [*HINDSHEET, "build", source, "-o", folder / "ours.xlsx", "--force"], [
        *PEER,
        source,
        folder / "peer.xlsx",
    ]


def main(folder, chosen):
    in_turn(commands(folder, history(2, 36)), 1)  # Compiles the bytecode on both sides.
    for key, (title, make, rounds) in RACES.items():
        if key in chosen:
            ours, peer = in_turn(commands(folder, make()), rounds)
            print(f"{title}: hindsheet {ours:.2f} s, peer {peer:.2f} s, {peer / ours:.1f}x")
    if "scale" in chosen:
        for series in (10_000, 100_000):
            run = with_memory(commands(folder, history(series, 60))[0])
            print(f"{series:,} series of 60 months: {run.seconds:.1f} s, {run.megabytes:,.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or [*RACES, "scale"])
