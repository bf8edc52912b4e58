"""Whole-process time of every other path, small and large.

python benchmarks/paths.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from made_up import history, transactions
from timing import HINDSHEET, in_turn, seconds

API = "import hindsheet, sys; result = hindsheet.backtest(sys.argv[1]); result.scores; result.forecast"


def with_budget(frame):
    return frame.assign(Budget=frame["y"] * 1.05)


def cases(folder):
    def saved(frame, suffix="csv"):
        path = folder / f"{len(list(folder.iterdir()))}.{suffix}"
        (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
        return path

    def build(source, *flags, to="out.xlsx"):
        return [*HINDSHEET, "build", source, *flags, "-o", folder / to, "--force"]

    small, many = saved(history(1, 36)), saved(history(1000, 60))
    yield "--help", [*HINDSHEET, "--help"]
    yield "36 months", build(small, to="small.xlsx")
    yield "5 years of weeks", build(saved(history(1, 260, "W-MON", 52)))
    yield "2 years of days", build(saved(history(1, 730, "D", 7)))
    yield "30 years of days", build(saved(history(1, 10_958, "D", 7)))
    yield "1,000 series of 60 months", build(many, to="many.xlsx")
    yield "The same, with --compare", build(saved(with_budget(history(1000, 60))), "--compare", "Budget")
    yield "The same, from xlsx", build(saved(history(1000, 60), "xlsx"))
    yield "The same, from its own workbook", build(folder / "many.xlsx")
    yield "1,000 series of 156 weeks", build(saved(history(1000, 156, "W-MON", 52)))
    yield "1,000 series of 730 days", build(saved(history(1000, 730, "D", 7)))
    yield "36 months, with --compare", build(saved(with_budget(history(1, 36))), "--compare", "Budget")
    yield "36 months, from xlsx", build(saved(history(1, 36), "xlsx"))
    yield "36 months, from its own workbook", build(folder / "small.xlsx")
    yield "10,000 transactions, to months", build(saved(transactions(10_000)), "--freq", "monthly")
    yield "1,000,000 transactions, to months", build(saved(transactions(1_000_000)), "--freq", "monthly")
    yield "API without a workbook, 36 months", [sys.executable, "-c", API, small]
    yield "API without a workbook, 10,000 series", [sys.executable, "-c", API, saved(history(10_000, 60))]
    yield "blank", [*HINDSHEET, "blank", "-o", folder / "out.xlsx", "--force"]
    yield "verify, 36 months", [*HINDSHEET, "verify", folder / "small.xlsx"]
    yield "verify, 1,000 series", [*HINDSHEET, "verify", folder / "many.xlsx"]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for title, command in cases(Path(scratch)):
            first = seconds(command)
            print(f"| {title} | {in_turn([command], 3)[0] if first < 2 else first:.2f} |", flush=True)
