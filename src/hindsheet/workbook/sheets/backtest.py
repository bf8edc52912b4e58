"""Backtest: each method's forecast of the test periods, beside what happened."""

from hindsheet.workbook.sheets.book import LABEL, Book
from hindsheet.workbook.sheets.prose import paragraph
from hindsheet.workbook.sheets.words import Words
from hindsheet.xlsx.page import Chart, Page

_HEADER_ROW = 4
_CHART_ROWS = 20


def backtest(book: Book, words: Words, chart: Chart) -> Page:
    test = book.model.backtest
    purpose = book.labelled(
        f"What each method would have forecast for the test {book.noun}s, knowing only the {book.noun}s "
        "before"
    )
    page = Page("Backtest", frozen=(_HEADER_ROW + 1, 2))
    book.page(page, book.titled("Backtest"), purpose)
    unknown = [book.model.backtest.excel_ets.forecast] if book.model.backtest.excel_ets else []
    columns = {
        book.number_heading: test.period,
        LABEL: test.label,
        book.actual_heading: test.actual,
        **{method.name: method.forecast for method in test.methods},
        **{book.compared_headings[own.name]: own.forecast for own in test.compared},
        **{column.label: column for column in unknown},
    }
    page.table("Backtest_Table", _HEADER_ROW, columns, {test.actual: "strong"}, unknown=unknown)
    book.fit_columns(page, columns)
    across = range(len(page.widths))
    row = _HEADER_ROW + test.frame.rows + 1
    paragraph(page, row, across, words.season_note, 110, "note")
    page.charts.append((chart, page.at(row + 1, 0), _CHART_ROWS, len(across)))
    return page
