"""Portfolio and Portfolio_Forecast: every series' result and forecast, as tables of values."""

from collections.abc import Iterator

import numpy as np

from hindsheet.formula.expressions import Column, Frame, Kind
from hindsheet.formula.values import Array
from hindsheet.model.forecast.spread import COVERAGE
from hindsheet.model.scoring.metrics import METRICS
from hindsheet.portfolio.figures import Portfolio
from hindsheet.portfolio.long_table import long_forecast
from hindsheet.workbook.live.plan import MOST_LIVE_SERIES
from hindsheet.workbook.sheets.book import LABEL, Book
from hindsheet.workbook.sheets.data import text_width
from hindsheet.workbook.sheets.naming import Headings
from hindsheet.workbook.sheets.snapshot import figures, snapshot_page, texts
from hindsheet.xlsx.page import Page
from hindsheet.xlsx.writer import MOST_ROWS

_HEADER_ROW = 5

Listing = list[tuple[str, Array, Kind]]
"""Columns as a heading, their values and their kind."""


def listing(
    book: Book, page: Page, name: str, columns: Listing, row: int = _HEADER_ROW, *, filtered: bool = True
) -> None:
    frame, headings = Frame(len(columns[0][1])), Headings([])
    table: dict[str, Column] = {}
    for at, (heading, values, kind) in enumerate(columns):
        table[headings.add(heading)] = (
            texts(frame, values) if kind == "text" else figures(frame, values, kind)
        )
        plain = book.figure_width + 2 if kind in ("amount", "square") else 12
        page.widths.setdefault(
            at, text_width(heading[:10], list(set(values.tolist()))) if kind == "text" else plain
        )
    page.table(name, row, table, filtered=filtered)
    longest = max(map(len, table))
    page.heights[row] = 44 if longest > 20 else 30 if longest > 12 else 18


def _identity(book: Book) -> Listing:
    columns = [("Series", book.history.names), *book.history.shown_keys.items()]
    return [(heading, np.array(words, object), "text") for heading, words in columns]


def portfolio(book: Book, facts: Portfolio) -> Page:
    analysis, model = book.analysis, book.analysis.model
    selection = model.selection
    purpose = "Largest absolute error first. Positive bias is over-forecast. Value added is in WAPE points."
    title = "Each series"
    page = snapshot_page(book, Page("Portfolio", frozen=(_HEADER_ROW + 1, 1)), title, purpose)
    scores: Listing = [
        (book.labelled(name, METRICS[name].kind), analysis[selection.scores[name]], METRICS[name].kind)
        for name in analysis.metrics
        if METRICS[name].kind != "square"
    ]
    classes: Listing = [
        ("ABC", facts.abc, "text"),
        ("Demand type", analysis[model.series.demand_type], "text"),
    ]
    columns: Listing = [
        *_identity(book),
        (book.labelled("Volume"), analysis[model.series.total], "amount"),
        *([] if analysis.sums.likeness.is_ledger else classes),
        ("Recommended", analysis[selection.recommended], "text"),
        ("Ranked on", analysis[selection.metric], "text"),
        (book.labelled("Absolute error"), facts.absolute_error, "amount"),
        *scores,
        ("Quality", analysis[selection.band], "text"),
        ("Error pattern", analysis[model.diagnosis.pattern], "text"),
        *(
            (f"Value added over {name or 'naive'}", points, "percent")
            for name, points in facts.value_added.items()
        ),
        ("Remark", np.array(facts.remarks, object), "text"),
    ]
    listing(
        book,
        page,
        "Portfolio_Table",
        [(heading, values[facts.worst_first], kind) for heading, values, kind in columns],
    )
    return page


def portfolio_forecasts(book: Book) -> Iterator[Page]:
    """More rows than one sheet holds run on to the next. A plan of many series takes their place."""
    if book.wiring.plan is not None and len(book.history.names) > MOST_LIVE_SERIES:
        return
    long, outlook = long_forecast(book.analysis), book.analysis.model.outlook
    columns: Listing = [
        *((heading, words[long.series], kind) for heading, words, kind in _identity(book)),
        (LABEL, long.labels, "text"),
        *(
            (column.label, long.of(column), "amount")
            for column in (outlook.forecast, outlook.low, outlook.high)
        ),
    ]
    horizon = book.analysis.shape.horizon
    per_sheet = (MOST_ROWS - _HEADER_ROW - 1) // horizon * horizon
    purpose = book.labelled(f"Every series' final forecast and its {COVERAGE}% range")
    for part, start in enumerate(range(0, len(long.series), per_sheet), 1):
        suffix = f"_{part}" if part > 1 else ""
        page = snapshot_page(
            book,
            Page(f"Portfolio_Forecast{suffix}", portrait=True, frozen=(_HEADER_ROW + 1, 1)),
            "Portfolio forecast",
            purpose,
        )
        rows = slice(start, start + per_sheet)
        listing(
            book,
            page,
            f"Portfolio_Forecast_Table{suffix}",
            [(heading, values[rows], kind) for heading, values, kind in columns],
        )
        yield page
