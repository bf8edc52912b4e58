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
    snapshots, refresh = book.audit.snapshots, "Build this workbook again to refresh it."
    label = CASES(
        (
            snapshots.are_current.eq(False),
            f"Snapshot, out of date: the data has been edited since. {refresh}",
        ),
        (
            snapshots.same_settings.eq(False),
            f"Snapshot, out of date: a setting has been changed since. {refresh}",
        ),
        otherwise=_CURRENT,
    )
    page.write(3, 0, label, "purpose")
    page.highlights.append(Highlight(page.at(3, 0), 1, 1, THIS_CELL.ne(_CURRENT), "failed"))
    return page


def figures(frame: Frame, numbers: Array, kind: Kind = "amount") -> Column:
    """NaN is shown as n/a."""
    cells = numbers.astype(float).reshape(1, -1, 1, 1)
    return Column(frame, "", select(np.isnan(cells), from_scalars([NOT_AVAILABLE]), Value(cells)), kind)


def texts(frame: Frame, words: Array) -> Column:
    return Column(frame, "", words.tolist(), "text")
