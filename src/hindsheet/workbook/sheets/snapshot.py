"""What the sheets of plain values share: their label, and columns made from arrays."""

import numpy as np

from hindsheet.formula.expressions import Column, Frame, Kind
from hindsheet.formula.functions import CASES
from hindsheet.formula.values import Array, Value, from_scalars, select
from hindsheet.model.workings import NOT_AVAILABLE
from hindsheet.workbook.sheets.book import Book
from hindsheet.xlsx.page import THIS_CELL, Highlight, Page

_CURRENT = "Snapshot: values for the data and settings as built. They do not recalculate."


def snapshot_page(book: Book, page: Page, title: str, purpose: str) -> Page:
    page.group = "snapshot"
    book.page(page, title, purpose)
    label_snapshot(book, page, 3)
    return page


def label_snapshot(book: Book, page: Page, row: int, current: str | None = None, column: int = 0) -> None:
    """Says that values are as built, and in red once anything that they rest on has changed.

    A sheet that follows the overrides by itself brings its own words.
    """
    snapshots, overriding = book.audit.snapshots, book.wiring.overriding
    changes = [(snapshots.are_current, "the data has been edited")]
    changes.append((snapshots.same_settings, "a setting or an event has been changed"))
    if overriding is not None and current is None:
        changes.append((overriding.are_as_built, "an override has been changed"))
    stale = "Snapshot, out of date: {} since. Build this workbook again to refresh it."
    cases = ((holds.eq(False), stale.format(what)) for holds, what in changes)
    label = book.sentence(f"Label of {page.name}", CASES(*cases, otherwise=current or _CURRENT))
    page.write(row, column, label, "purpose")
    page.highlights.append(Highlight(page.at(row, column), 1, 1, THIS_CELL.ne(current or _CURRENT), "failed"))


def figures(frame: Frame, numbers: Array, kind: Kind = "amount") -> Column:
    """NaN is shown as n/a."""
    cells = numbers.astype(float).reshape(1, -1, 1, 1)
    return Column(frame, "", select(np.isnan(cells), from_scalars([NOT_AVAILABLE]), Value(cells)), kind)


def texts(frame: Frame, words: Array) -> Column:
    return Column(frame, "", words.tolist(), "text")
