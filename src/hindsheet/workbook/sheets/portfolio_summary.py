"""Portfolio_Summary: pooled accuracy by method and by group, and the twenty series to fix first."""

import numpy as np

from hindsheet.formula.values import Array
from hindsheet.model.methods import SAFE_CHOICE
from hindsheet.portfolio.figures import Pooled, Portfolio
from hindsheet.workbook.sheets.book import Book
from hindsheet.workbook.sheets.data import text_width
from hindsheet.workbook.sheets.portfolio import Listing, listing
from hindsheet.workbook.sheets.prose import paragraph
from hindsheet.workbook.sheets.snapshot import snapshot_page
from hindsheet.xlsx.page import Chart, Line, Page

_EXCEPTIONS = 20
_COLUMNS = 7
_CHART_ROWS = 14
_COMPARABLE_SHARE = 0.9
_WINNERS = "Each series' winner"


def portfolio_summary(book: Book, facts: Portfolio, pooled: dict[str, Pooled]) -> Page:
    purpose = "Errors pooled over all series' test periods. Positive bias is over-forecast."
    widths = {0: max(28, text_width("", book.history.names))} | dict.fromkeys(
        range(1, _COLUMNS), max(16, book.figure_width + 2)
    )
    page = snapshot_page(
        book, Page("Portfolio_Summary", portrait=True, widths=widths), "Portfolio summary", purpose
    )
    paragraph(page, 5, range(_COLUMNS), pooled_verdict(book, pooled))
    row = _by_method(book, page, pooled, 7)
    row = _section(book, page, row, "The largest errors", "Exceptions_Table", _exceptions(book, facts))
    page.breaks.append(row)
    for number, (heading, groups) in enumerate(facts.groupings(), 1):
        columns = _by_group(book, facts, heading, groups)
        row = _section(book, page, row, f"By {heading}", f"Pooled_Group_Table_{number}", columns)
    return page


def _section(book: Book, page: Page, row: int, title: str, name: str, columns: Listing) -> int:
    page.write(row, 0, title, "section")
    listing(book, page, name, columns, row + 1, filtered=False)
    page.heights[row + 1] = 30
    return row + len(columns[0][1]) + 3


def _forecasts(book: Book) -> dict[str, Array]:
    analysis, backtest = book.analysis, book.analysis.model.backtest
    forecasts = {_WINNERS: analysis[analysis.model.selection.forecast]}
    forecasts |= {method.name: analysis[method.forecast] for method in backtest.methods}
    return forecasts | {book.compared_headings[own.name]: analysis[own.forecast] for own in backtest.compared}


def pooled_by_method(book: Book, facts: Portfolio) -> dict[str, Pooled]:
    """Those that cover the most series come first."""
    pooled = {name: facts.pooled(values) for name, values in _forecasts(book).items()}
    return dict(sorted(pooled.items(), key=lambda item: -item[1].series))


def pooled_verdict(book: Book, pooled: dict[str, Pooled]) -> str:
    winners, count = pooled[_WINNERS], len(book.history.names)
    words = f"{winners.series:,} of {count:,} series were backtested."
    if np.isfinite(winners.wape):
        words += (
            f" With each series' own winner, pooled WAPE is {winners.wape:.1f}% and bias is "
            f"{winners.bias:+.1f}%. That is flattered, because the winners were picked on these same "
            "periods."
        )
        if SAFE_CHOICE in pooled:
            fair = pooled[SAFE_CHOICE].wape
            words += f" {SAFE_CHOICE}, which involves no picking, has {fair:.1f}%: expect nearer that."
    if not book.history.summable:
        words += " The series may be in different units, and the largest numbers weigh most when pooled."
    return words


def _pooled_columns(pooled: list[Pooled], whose: str = "") -> Listing:
    return [
        (f"{whose}WAPE (%)", np.array([each.wape for each in pooled]), "percent"),
        (f"{whose}Bias (%)", np.array([each.bias for each in pooled]), "percent"),
    ]


def _by_method(book: Book, page: Page, pooled: dict[str, Pooled], top: int) -> int:
    winners = book.analysis[book.analysis.model.selection.recommended]
    wins = [
        np.count_nonzero(winners == name) if name in book.model.method_names else np.nan for name in pooled
    ]
    columns: Listing = [
        ("Method", np.array(list(pooled), object), "text"),
        ("Series scored", np.array([each.series for each in pooled.values()]), "count"),
        *_pooled_columns(list(pooled.values())),
        ("Series won", np.array(wins), "count"),
    ]
    row = _section(book, page, top, "By method", "Pooled_Method_Table", columns)
    names, _, wape, *_ = page.tables[-1].columns
    description = "Bar chart of pooled WAPE for each method. Shorter is better."
    chart = Chart(
        "bars",
        "Pooled WAPE: lower is better",
        description,
        [names],
        [Line("WAPE", [wape], "primary")],
        "Method",
        "WAPE (%)",
        rows=sum(each.series >= _COMPARABLE_SHARE * pooled[_WINNERS].series for each in pooled.values()),
    )
    note = "A method is pooled over the series it could forecast. The chart leaves out those that cover few."
    paragraph(page, row - 1, range(_COLUMNS), note, role="note")
    page.charts.append((chart, page.at(row, 0), _CHART_ROWS, _COLUMNS))
    return row + _CHART_ROWS + 1


def _exceptions(book: Book, facts: Portfolio) -> Listing:
    analysis, model = book.analysis, book.analysis.model
    selection, error = model.selection, facts.absolute_error
    columns: Listing = [
        ("Series", np.array(book.history.names, object), "text"),
        (book.labelled("Absolute error"), error, "amount"),
        ("Share of all error (%)", 100 * error / (np.nansum(error) or np.nan), "percent"),
        ("WAPE (%)", analysis[selection.scores["WAPE"]], "percent"),
        (book.labelled(f"Bias a {book.noun}"), analysis[selection.scores["Bias"]], "amount"),
        ("Recommended", analysis[selection.recommended], "text"),
        ("Error pattern", analysis[model.diagnosis.pattern], "text"),
    ]
    worst = facts.worst_first[: max(1, min(_EXCEPTIONS, np.count_nonzero(np.isfinite(error))))]
    return [(heading, values[worst], kind) for heading, values, kind in columns]


def _by_group(book: Book, facts: Portfolio, heading: str, groups: dict[str, Array]) -> Listing:
    forecasts = _forecasts(book)
    winners = [facts.pooled(forecasts[_WINNERS], members) for members in groups.values()]
    columns: Listing = [
        (heading, np.array(list(groups), object), "text"),
        ("Series scored", np.array([each.series for each in winners]), "count"),
        (book.labelled("Test volume"), np.array([each.volume for each in winners]), "amount"),
        *_pooled_columns(winners, "Winners: "),
    ]
    if SAFE_CHOICE in forecasts:
        safe = [facts.pooled(forecasts[SAFE_CHOICE], members) for members in groups.values()]
        columns += _pooled_columns(safe, f"{SAFE_CHOICE}: ")
    return columns
