"""Forecast: the chosen method carried forward, its range, every other method, and the year's landing."""

from hindsheet.formula.functions import JOIN
from hindsheet.model.forecast.spread import COVERAGE
from hindsheet.workbook.sheets.book import LABEL, Book
from hindsheet.workbook.sheets.prose import paragraph
from hindsheet.workbook.sheets.words import Words
from hindsheet.xlsx.page import THIS_CELL, Highlight, Page, Role

_HEADER_ROW = 4


def forecast(book: Book, words: Words) -> Page:
    outlook, landing = book.model.outlook, book.model.landing
    purpose = JOIN(
        book.labelled("Every method, fitted again on all actuals"),
        ". Forecast follows ",
        outlook.method,
        f"; about {COVERAGE}% of outcomes should fall from Low to High.",
    )
    page = book.page(Page("Forecast", frozen=(_HEADER_ROW + 1, 2)), book.titled("Forecast"), purpose)
    statistical = [] if book.is_plain else [outlook.statistical]
    columns = {
        book.number_heading: outlook.period,
        LABEL: outlook.label,
        **{
            column.label: column
            for column in (outlook.forecast, outlook.low, outlook.high, *statistical, *outlook.methods)
        },
    }
    page.table("Forecast_Table", _HEADER_ROW, columns, {outlook.forecast: "strong"})
    book.fit_columns(page, columns)
    page.widths[2] += 2
    page.highlights.append(
        Highlight(
            page.at(_HEADER_ROW, 5 + len(statistical)),
            1,
            len(outlook.methods),
            THIS_CELL.eq(outlook.method),
            "chosen",
        )
    )

    row = _HEADER_ROW + outlook.frame.rows + 2
    totals = [(outlook.total, "Total of the forecast"), (landing.actuals, "This year: actuals to date")]
    totals += [(landing.forecast, "This year: forecast"), (landing.total, "This year: landing")]
    for cell, label in totals:
        role: Role = "strong" if cell in (outlook.total, landing.total) else "body"
        page.write(row, 0, label, role, span=2)
        page.put(cell, row, 2, role)
        row += 1 + (cell is outlook.total)
    across = range(len(page.widths))
    paragraph(page, row + 1, across, JOIN(words.outlook, " ", words.landing), 380)
    note = "Forecast_Method, Floor_At_Zero, Bias_Adjustment and Fiscal_Year_Start are set on Forecast_Input."
    paragraph(
        page, row + 2, across, JOIN("Lowest forecast allowed: ", outlook.fit.floor, f". {note}"), 140, "note"
    )
    return page
