"""An update against a fresh build of the same data, with 13 cycles archived at 1,000 series.

python benchmarks/update.py [FOLDER]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
from made_up import history
from timing import HINDSHEET, build, in_turn

import hindsheet

SERIES, PERIODS, CYCLES, ROUNDS = 1000, 60, 13, 5


def prepare(folder):
    whole = history(SERIES, PERIODS)
    dates, book = whole["ds"].unique(), folder / "book.xlsx"
    hindsheet.backtest(whole[whole["ds"] < dates[-CYCLES - 1]]).to_excel(book)
    for date in dates[-CYCLES - 1 : -1]:
        hindsheet.update(book, whole[whole["ds"] == date]).old_workbook.unlink()
    whole.to_csv(folder / "whole.csv", index=False)
    whole[whole["ds"] == dates[-1]].to_csv(folder / "month.csv", index=False)
    typed = {"judged": ("Overrides_Table", "Percent", 5), "told": ("Events_Table", "Flood", "Closed")}
    for name, (table, *rest) in typed.items():
        edited = openpyxl.load_workbook(book)
        sheet = edited["Adjustments"]
        entries = ("Item 000007", dates[-1], None, *rest)
        for cell, value in zip(sheet[sheet.tables[table].ref][1], entries, strict=False):
            cell.value = value
        edited.create_sheet("Mine")["A1"] = "=Year_Landing"
        edited.save(folder / f"{name}.xlsx")


def update_commands(folder):
    if not (folder / "told.xlsx").exists():
        prepare(folder)

    def update(book, export):
        return [*HINDSHEET, "update", folder / book, folder / export, "-o", folder / "ours.xlsx"]

    return {
        "A fresh build": build(folder / "whole.csv", folder),
        "Update with the new month": update("book.xlsx", "month.csv"),
        "Update with the whole history": update("book.xlsx", "whole.csv"),
        "After typing an override, with an own sheet": update("judged.xlsx", "month.csv"),
        "After typing an event, with an own sheet": update("told.xlsx", "month.csv"),
    }


def main(folder):
    commands = update_commands(folder)
    times = in_turn(list(commands.values()), ROUNDS)
    for name, taken in zip(commands, times, strict=True):
        print(f"{name:45} {taken:5.2f} s  {taken / times[0]:.2f}x")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
