"""Summary: one printed page with the verdict, the headline figures and the chart."""

from collections.abc import Sequence

from hindsheet.formula.expressions import Expr, Kind
from hindsheet.formula.functions import AND, IF, IFERROR, INDEX, ISNUMBER, JOIN, OR
from hindsheet.model.workings import NOT_AVAILABLE, where, where_known
from hindsheet.reading.words import counted
from hindsheet.workbook.sheets.book import Book
from hindsheet.workbook.sheets.data import SERIES_NAMES
from hindsheet.workbook.sheets.naming import one_line
from hindsheet.workbook.sheets.prose import paragraph, rounded
from hindsheet.workbook.sheets.words import REVISION_CAVEAT, Words
from hindsheet.xlsx.page import Chart, Page
from hindsheet.xlsx.validations import OneOf

_TILE_WIDTH = 25
_CHART_ROWS = 21

Tile = tuple[Expr | str, Expr, Kind, Expr | str]
"""A label, a figure, its kind and a note."""


def summary(book: Book, words: Words, chart: Chart) -> Page:
    series = book.series
    span = JOIN(words.periods(series.count), " of actuals, ", words.between(series.first, series.last))
    purpose = JOIN(
        where(series.count > 0, JOIN(span, ". ")), "Which method was closest, and what it says comes next."
    )
    page = Page("Summary", portrait=True, widths=dict.fromkeys(range(4), _TILE_WIDTH))
    book.page(page, book.titled(one_line(book.settings.title)), purpose)
    row = _series_picker(book, page, 4) if book.analysis.is_portfolio else 4
    _tiles(page, row, _headlines(book, words))
    row += 4
    for label, sentence, length in _paragraphs(book, words):
        page.write(row, 0, label, "label")
        paragraph(page, row, range(1, 4), sentence, length)
        row += 1
    page.charts.append((chart, page.at(row, 0), _CHART_ROWS, 4))
    guide = (
        "This page follows the actuals and settings on Forecast_Input. Scores are on KPI_Calculations, every "
        "forecast is on Forecast, and About defines the methods and metrics."
    )
    paragraph(page, row + _CHART_ROWS, range(4), guide, role="note")
    return page


def _tiles(page: Page, row: int, headlines: Sequence[Tile]) -> None:
    page.heights |= {row: 20, row + 1: 28, row + 2: 20}
    for column, (label, figure, kind, note) in enumerate(headlines):
        page.write(row, column, label, "tile label")
        page.write(row + 1, column, figure, "tile", kind)
        page.write(row + 2, column, note, "tile note")


def _series_picker(book: Book, page: Page, row: int) -> int:
    page.write(row, 0, "Pick a series", "strong")
    page.put(book.wiring.selected, row, 1, "input", span=3)
    page.validations.append((book.wiring.selected, OneOf(SERIES_NAMES, "Pick a series from the list.")))
    page.heights[row] = 20
    return row + 2


def _headlines(book: Book, words: Words) -> list[Tile]:
    selection, outlook = book.model.selection, book.model.outlook
    ranked_on = where(selection.has_winner, JOIN("Ranked on ", selection.metric))
    horizon = book.labelled(f"Next {counted(outlook.frame.rows, book.noun).removeprefix('1 ')}")
    return [
        ("Recommended method", selection.recommended, "text", ranked_on),
        _miss(book),
        (horizon, outlook.total, "amount", where(outlook.chosen > 0, JOIN("By ", outlook.method))),
        _landing_or_next_period(book, words),
    ]


def _miss(book: Book) -> Tile:
    """MAPE, unless zeros make it mislead or WAPE is what ranks the methods."""
    selection = book.model.selection
    by_wape = OR(selection.has_zeros, selection.metric.eq("WAPE"))
    miss = IF(by_wape, selection.scores["WAPE"], selection.scores["MAPE"])
    return (
        IF(by_wape, "Miss in the test (WAPE)", "Miss in the test (MAPE)"),
        IFERROR(JOIN(rounded(miss, 1), "%"), NOT_AVAILABLE),
        "text",
        where(selection.has_winner, IF(by_wape, "Of total actuals", selection.band)),
    )


def _landing_or_next_period(book: Book, words: Words) -> Tile:
    """A landing earns the place only part-way through a year that the forecast completes."""
    outlook, landing = book.model.outlook, book.model.landing
    lands = AND(ISNUMBER(landing.total), landing.first <= book.series.last)
    following = IF(outlook.chosen > 0, INDEX(outlook.forecast.all, 1), NOT_AVAILABLE)
    return (
        IF(lands, book.labelled("The year's landing"), book.labelled(f"The coming {book.noun}")),
        IF(lands, landing.total, following),
        "amount",
        IF(lands, words.between(landing.first, landing.last), INDEX(outlook.label.all, 1)),
    )


def _paragraphs(book: Book, words: Words) -> list[tuple[str, Expr, int]]:
    paragraphs = [
        (
            "Which was closest?",
            JOIN(words.verdict, where(words.metric_note.ne(""), " "), words.season_note),
            300,
        ),
        ("Is the win real?", words.lead, 170),
        ("How was it wrong?", words.comment, 200),
        (
            "What comes next?",
            JOIN(words.outlook, " ", where_known(book.model.landing.total, words.landing)),
            360,
        ),
    ]
    if book.history.compared:
        own = [part for sentence in words.own for part in (sentence, " ")]
        paragraphs.append(("Is ours any better?", JOIN(*own, REVISION_CAVEAT), 90 + 100 * len(words.own)))
    if book.series.timeline.start is not None:
        steps = (
            "On Forecast_Input, set First_Period and then paste your figures, as values, into the yellow "
            "column. Six are enough for a first backtest. Everything here then fills in."
        )
        paragraphs.insert(0, ("How to use it", JOIN(steps, ""), len(steps)))
    return paragraphs
