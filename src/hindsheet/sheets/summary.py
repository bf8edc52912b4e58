"""Summary: one printed page with the verdict, the headline figures and the chart."""

from collections.abc import Sequence

from hindsheet.formula.expressions import Expr, Kind
from hindsheet.formula.functions import IF, ISNUMBER, JOIN
from hindsheet.model.workings import NOT_AVAILABLE, where, where_known
from hindsheet.sheets.book import Book
from hindsheet.sheets.data import SERIES_NAMES
from hindsheet.sheets.naming import one_line
from hindsheet.sheets.prose import paragraph, plural, rounded
from hindsheet.sheets.words import REVISION_CAVEAT, Words
from hindsheet.xlsx.page import Chart, Page

_TILE_WIDTH = 25
_CHART_ROWS = 21

Tile = tuple[str, Expr | float | str, Kind, Expr | str]
"""A label, a figure, its kind and a note."""


def summary(book: Book, words: Words, chart: Chart) -> Page:
    series = book.series
    span = JOIN(words.periods(series.count), " of actuals, ", words.between(series.first, series.last))
    purpose = JOIN(
        where(series.count > 0, JOIN(span, ". ")), "Which method was closest, and what it says comes next."
    )
    page = Page("Summary", portrait=True, one_page=True, widths=dict.fromkeys(range(4), _TILE_WIDTH))
    book.page(page, book.titled(one_line(book.settings.title)), purpose)
    row = _series_picker(book, page, 4) if book.analysis.is_portfolio else 4
    tiles(page, row, _headlines(book, words))
    row += 4
    for label, sentence, length in _paragraphs(book, words):
        page.write(row, 0, label, "label")
        paragraph(page, row, range(1, 4), sentence, length)
        row += 1
    page.charts.append((chart, page.at(row, 0), _CHART_ROWS, 4))
    guide = (
        "Scores are on KPI_Calculations and every forecast is on Forecast. Yellow cells are inputs, and "
        "all else on this page follows them. About defines the methods and metrics."
    )
    paragraph(page, row + _CHART_ROWS, range(4), guide, role="note")
    return page


def tiles(page: Page, row: int, headlines: Sequence[Tile], span: int = 1) -> None:
    page.heights |= {row: 20, row + 1: 28, row + 2: 20}
    for at, (label, figure, kind, note) in enumerate(headlines):
        page.write(row, at * span, label, "tile label", span=span)
        page.write(row + 1, at * span, figure, "tile", kind, span)
        page.write(row + 2, at * span, note, "tile note", span=span)


def _series_picker(book: Book, page: Page, row: int) -> int:
    page.write(row, 0, "Pick a series", "strong")
    page.put(book.entries.selected, row, 1, "input", span=3)
    rule = {"validate": "list", "source": f"={SERIES_NAMES}", "error_message": "Pick a series from the list."}
    page.validations.append((book.entries.selected, rule))
    page.heights[row] = 20
    return row + 2


def _headlines(book: Book, words: Words) -> list[Tile]:
    selection, outlook, landing = book.model.selection, book.model.outlook, book.model.landing
    mape = selection.scores["MAPE"]
    year = IF(
        ISNUMBER(landing.total),
        words.between(landing.first, landing.last),
        where(outlook.chosen > 0, "Ends after the forecast"),
    )
    return [
        (
            "Recommended method",
            selection.recommended,
            "text",
            where(selection.has_winner, JOIN("Ranked on ", selection.metric)),
        ),
        (
            "Average miss (MAPE)",
            IF(ISNUMBER(mape), JOIN(rounded(mape, 1), "%"), NOT_AVAILABLE),
            "text",
            where_known(mape, selection.band),
        ),
        (
            book.labelled(f"Next {plural(outlook.frame.rows, book.noun)}"),
            outlook.total,
            "amount",
            where(outlook.chosen > 0, JOIN("By ", outlook.method)),
        ),
        (book.labelled("The year's landing"), landing.total, "amount", year),
    ]


def _paragraphs(book: Book, words: Words) -> list[tuple[str, Expr, int]]:
    paragraphs = [
        (
            "Which was closest?",
            JOIN(words.verdict, where(words.metric_note.ne(""), " "), words.season_note),
            300,
        ),
        ("Is the win real?", words.lead, 170),
        ("How was it wrong?", words.comment, 200),
        ("What comes next?", JOIN(words.outlook, " ", words.landing), 360),
    ]
    if book.history.compared:
        own = [part for sentence in words.own for part in (sentence, " ")]
        paragraphs.append(("Is ours any better?", JOIN(*own, REVISION_CAVEAT), 90 + 100 * len(words.own)))
    if book.start is not None:
        steps = (
            "On Forecast_Input, set First_Period and then paste your figures, as values, into the yellow "
            "column. Six are enough for a first backtest. Everything here then fills in."
        )
        paragraphs.insert(0, ("How to use it", JOIN(steps, ""), len(steps)))
    return paragraphs
