"""What the sheets of plain values share: their label, and columns made from arrays."""

import numpy as np

from hindsheet.formula.expressions import Column, Expr, Frame, Kind
from hindsheet.formula.functions import ABS, CASES, IFERROR, SUMPRODUCT
from hindsheet.formula.values import Array, Value, from_scalars, select
from hindsheet.model.workings import NOT_AVAILABLE
from hindsheet.workbook.sheets.book import Book
from hindsheet.xlsx.page import THIS_CELL, Highlight, Page

_CURRENT = "Snapshot: values for the data and settings as built. They do not recalculate."


def snapshot_page(book: Book, page: Page, title: str, purpose: str, *, shows_forecast: bool = False) -> Page:
    page.group = "snapshot"
    book.page(page, title, purpose)
    label_snapshot(book, page, 3, shows_forecast=shows_forecast)
    return page


def label_snapshot(
    book: Book,
    page: Page,
    row: int,
    current: str | None = None,
    column: int = 0,
    *,
    shows_forecast: bool = False,
) -> None:
    """Says that values are as built, and in red once anything that they rest on has changed.

    A sheet that follows the overrides by itself brings its own words.
    """
    snapshots, overriding = book.audit.snapshots, book.wiring.overriding
    changes: list[tuple[Expr, str]] = [(snapshots.are_current, "the data has been edited")]
    changes.append((snapshots.same_settings, "a setting or an event has been changed"))
    if overriding is not None and current is None:
        changes.append((overriding.are_as_built, "an override has been changed"))
    if shows_forecast and not book.analysis.is_portfolio:
        changes.append((_forecast_is_as_built(book, page.name), "the forecast has been changed"))
    stale = "Snapshot, out of date: {} since. Build this workbook again to refresh it."
    cases = ((holds.eq(False), stale.format(what)) for holds, what in changes)
    label = book.sentence(f"Label of {page.name}", CASES(*cases, otherwise=current or _CURRENT))
    page.write(row, column, label, "purpose")
    page.highlights.append(Highlight(page.at(row, column), 1, 1, THIS_CELL.ne(current or _CURRENT), "failed"))


def _forecast_is_as_built(book: Book, sheet: str) -> Expr:
    outlook, cell = book.model.outlook, book.word_work.cell
    now = cell(
        f"{sheet}: weighted forecast now", SUMPRODUCT(outlook.forecast.all, outlook.period.all), "square"
    )
    then = cell(f"{sheet}: weighted forecast when built", book.evaluation.value(now), "square")
    return IFERROR(ABS(now - then) <= 1e-9 * ABS(then), False)


def figures(frame: Frame, numbers: Array, kind: Kind = "amount") -> Column:
    """NaN is shown as n/a."""
    cells = numbers.astype(float).reshape(1, -1, 1, 1)
    return Column(frame, "", select(np.isnan(cells), from_scalars([NOT_AVAILABLE]), Value(cells)), kind)


def texts(frame: Frame, words: Array) -> Column:
    return Column(frame, "", words.tolist(), "text")
