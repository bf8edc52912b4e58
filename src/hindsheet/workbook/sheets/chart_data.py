"""Chart_Data: the cells that the charts read, kept out of the reader's way."""

from collections.abc import Sequence

from hindsheet.formula.expressions import Cell, Column, Expr, Frame, Kind, Position
from hindsheet.formula.functions import IF, INDEX, ISNUMBER, JOIN, MAX, MIN, NA
from hindsheet.model.forecast.spread import COVERAGE
from hindsheet.model.workings import where
from hindsheet.workbook.sheets.book import Book
from hindsheet.xlsx.page import THIS_CELL, Chart, Highlight, Line, Page
from hindsheet.xlsx.theme import GREY, INK

_TOP = 5
_TESTS_OF_HISTORY = 4
_METHOD_COLOURS = (
    "#9AA5B1",
    "#56B4E9",
    "#009E73",
    "#0072B2",
    "#CC79A7",
    "#E6B800",
    "#7B52AB",
    "#D55E00",
    "#8C564B",
)


def _point(value: Expr) -> Expr:
    """A chart draws text as zero, and skips only #N/A."""
    return IF(ISNUMBER(value), value, NA())


class ChartData:
    def __init__(self, book: Book) -> None:
        self._book, self._model = book, book.model
        purpose = "What the charts draw. A greyed #N/A is how a chart is told to skip a point."
        self.page = book.page(Page("Chart_Data", "workings", frozen=(_TOP, 0)), "Chart data", purpose)
        self._x_title = book.noun.title()
        self._y_title = book.labelled(book.value_heading[:40])
        self.history = self._history_chart()
        self.backtest = self._backtest_chart()
        self.errors = self._error_chart()

    def _add(self, heading: str, *parts: tuple[Frame, Expr, int], kind: Kind = "amount") -> list[Column]:
        """A sheet column, made of parts that each start some rows down."""
        page, position = self.page, len(self.page.widths)
        page.widths[position] = max(self._book.figure_width, 13)
        page.write(_TOP - 1, position, heading, "header", kind)
        page.heights[_TOP - 1] = 30
        columns = []
        for frame, formula, offset in parts:
            columns.append(Column(frame, heading, formula, kind))
            page.put(columns[-1], _TOP + offset, position, "working")
            if kind == "amount":
                page.highlights.append(
                    Highlight(page.places[columns[-1]], frame.rows, 1, ISNUMBER(THIS_CELL).eq(False), "muted")
                )
        return columns

    def _history_chart(self) -> Chart:
        """The last actual keeps its row, so the chart scrolls as actuals are typed."""
        series, outlook, backtest = self._model.series, self._model.outlook, self._model.backtest
        shape, filled = series.shape, self._book.history.values.shape[1]
        longest = max(
            _TESTS_OF_HISTORY * shape.frequency.usual_test, 2 * shape.season, 2 * shape.test_rows, 24
        )
        past = Frame(max(min(filled or longest, longest), shape.test_rows))
        future, tested = outlook.frame, backtest.frame
        (period,) = self._add("Period", (past, series.last - past.rows + Position(past), 0), kind="count")
        labels = self._add(
            "Label",
            (past, where(period >= 1, series.label_of(period)), 0),
            (future, outlook.label, past.rows),
            kind="text",
        )
        actual = self._add(
            "Actual", (past, IF(period >= 1, _point(INDEX(series.actual.all, period)), NA()), 0)
        )
        step = Position(tested) - tested.rows + series.test
        winner = IF(step >= 1, _point(INDEX(self._model.selection.forecast.all, step)), NA())
        ahead = [
            self._add(column.label, (future, _point(column), past.rows))
            for column in (outlook.forecast, outlook.low, outlook.high)
        ]
        lines = [
            Line("Actual", actual, "primary", "bold"),
            Line(
                "Backtest",
                self._add("Backtest", (tested, winner, past.rows - tested.rows)),
                "accent",
                "dashed",
            ),
            Line("Forecast", ahead[0], "accent", "bold"),
            Line(f"Low ({COVERAGE}% range)", ahead[1], GREY, "dotted"),
            Line(f"High ({COVERAGE}% range)", ahead[2], GREY, "dotted"),
        ]
        description = "Line chart of recent actuals, the winner's backtest, and the forecast with its range."
        return Chart(
            "line", "History, backtest and forecast", description, labels, lines, self._x_title, self._y_title
        )

    def _backtest_chart(self) -> Chart:
        backtest = self._model.backtest

        def line(name: str, column: Column, colour: str) -> tuple[str, Sequence[Column], str]:
            return name, self._add(name, (backtest.frame, _point(column), 0)), colour

        lines = [Line(*line("Actual", backtest.actual, INK), "bold")]
        for at, method in enumerate(backtest.methods):
            lines.append(
                Line(*line(method.name, method.forecast, _METHOD_COLOURS[at % len(_METHOD_COLOURS)]))
            )
        for own in backtest.compared:
            # A series name that starts with = would be taken for a formula.
            name = "Your " + self._book.compared_headings[own.name].replace("!", " ")
            lines.append(Line(*line(name, own.forecast, INK), "dashed"))
        description = "Line chart of the actuals in the test periods against each method's forecast."
        return Chart(
            "line",
            "Actuals against each method",
            description,
            [backtest.label],
            lines,
            self._x_title,
            self._y_title,
        )

    def _error_chart(self) -> Chart:
        error, backtest = self._model.selection.error, self._model.backtest
        above, below = (
            self._add(heading, (backtest.frame, IF(ISNUMBER(error), side(error, 0), 0), 0))
            for heading, side in (("Error above zero", MAX), ("Error below zero", MIN))
        )
        title = Cell(
            "Title", JOIN("Errors of ", self._model.selection.recommended, ": Actual − Forecast"), "text"
        )
        column = len(self.page.widths)
        self.page.widths[column] = 36
        self.page.write(_TOP - 1, column, "Error chart title", "header")
        self.page.put(title, _TOP, column, "working")
        lines = [
            Line("Actual was higher (under-forecast)", above, "positive"),
            Line("Actual was lower (over-forecast)", below, "negative"),
        ]
        description = (
            "Bar chart of the recommended method's error in each test period, actual minus forecast."
        )
        y_title = self._book.labelled("Actual − Forecast")
        return Chart("signed bars", title, description, [backtest.label], lines, self._x_title, y_title)
