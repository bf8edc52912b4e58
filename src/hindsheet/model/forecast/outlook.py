"""The forward forecast: every method refitted on all actuals, the chosen one, and its range."""

from hindsheet.formula.expressions import Column, Expr, Frame, Position, Source, recur
from hindsheet.formula.functions import (
    AND,
    CASES,
    IF,
    IFERROR,
    INDEX,
    INT,
    ISNUMBER,
    MATCH,
    MAX,
    MIN,
    SQRT,
    SUM,
    TINV,
)
from hindsheet.model.fit import Entrants, Fit
from hindsheet.model.methods import SAFE_CHOICE
from hindsheet.model.scoring.selection import Selection, picked
from hindsheet.model.workings import NOT_AVAILABLE, YES, Workings, mean_change, where, where_known

COVERAGE = 80


class Outlook:
    def __init__(self, selection: Selection, methods: Entrants) -> None:
        self.selection = selection
        self.series = series = selection.series
        self.work = Workings("Fit_Range", "The chosen forecast and its range")
        self.frame = frame = Frame(series.shape.horizon)
        self.period = Column(frame, "Period", where(series.count > 0, series.last + Position(frame)), "count")
        self.label = Column(frame, "Label", where_known(self.period, series.label_of(self.period)), "text")
        self.fit = Fit(series, "Forward fit, on all actuals", series.last, self.period, methods)
        self.methods = self.fit.columns
        self.ahead = self.fit.training.window.ahead
        self._choose()
        reach = self._reach()
        self.low = self._figure("Low", MAX(self.fit.floor, self.forecast - reach))
        self.high = self._figure("High", self.forecast + reach)
        total = IF(self.chosen > 0, SUM(self.forecast.all), NOT_AVAILABLE)
        self.total = self.work.cell("Total over the horizon", total, name="Forecast_Total")
        self.results: list[Source] = [self.period, self.method, self.forecast, self.low, self.high]
        self.results += self.methods

    def _figure(self, label: str, formula: Expr) -> Column:
        return Column(self.frame, label, where_known(self.period, IFERROR(formula, NOT_AVAILABLE)))

    def _choose(self) -> None:
        """The method that was typed, else the winner, else the first that can run at all."""
        work, selection, inputs = self.work, self.selection, self.series.inputs
        first_values = [INDEX(method.all, 1) for method in self.methods]
        work.column(selection.names.frame, "Method", selection.names, "text")
        runs = work.column(
            selection.names.frame, "Method runs", ISNUMBER(picked(selection.number, first_values, "")), "flag"
        )
        typed = work.cell(
            "Method typed, number", IFERROR(MATCH(inputs.method, selection.names.all), 0), "count"
        )
        self.typed_runs = work.cell("It can run", IF(typed > 0, INDEX(runs.all, typed), False), "flag")
        self.is_typed = typed > 0
        number = CASES(
            (self.typed_runs, typed),
            (selection.has_winner, selection.winner),
            otherwise=IFERROR(MATCH(True, runs.all), 0),
        )
        self.chosen = work.cell("Method used, number", number, "count")
        self.method = work.cell("Method used", selection.name_of(self.chosen), "text", name="Method_Used")
        bias = work.cell("Its bias in the test", selection.score_of(self.chosen, "Bias"))
        self.adjustment = work.cell(
            "Bias taken off", IF(AND(inputs.bias_adjustment.eq(YES), ISNUMBER(bias)), bias, 0)
        )
        plain = picked(self.chosen, self.methods, NOT_AVAILABLE)
        self.forecast = self._figure("Forecast", MAX(self.fit.floor, plain - self.adjustment))

    def _mean_squared_change(self, lag: Expr) -> Expr:
        """How far the series has moved in `lag` periods, with its season removed."""
        window, effects = self.fit.training.window, self.fit.training.effects
        change = mean_change(effects.adjusted, lag, window.length, lambda moved: moved**2)
        allowed = change * effects.season.optimism if effects.season else change
        return IF(window.length > lag, IFERROR(allowed, 0), 0)

    def _reach(self) -> Column:
        """One test period flatters its winner, so the history's own movement counts as much as the test."""
        work, frame, tested = self.work, self.frame, self.selection.backtest.count
        window = self.fit.training.window
        longest = work.cell("Longest lag measured", MAX(1, INT(window.length / 2)), "count")
        lag = work.column(frame, "Lag measured", MIN(self.ahead, longest), "count")
        moved = work.column(frame, "Mean squared change", self._mean_squared_change(lag), "square")
        history = work.column(frame, "Variance from history", kind="square")
        history.open_with(0)
        recur({history: MAX(history.above(), moved * self.ahead / lag)})

        middle = work.cell("Middle lag of the test", MIN(INT(self.series.test / 2) + 1, longest), "count")
        usual = work.cell("Mean squared change at that lag", self._mean_squared_change(middle), "square")
        mse = work.cell(
            "MSE of the method in the test", self.selection.score_of(self.chosen, "MSE"), "square"
        )
        scaled = IF(usual > self.series.noise**2, mse * history / usual, mse)
        test = work.column(frame, "Variance from the test", IF(ISNUMBER(mse), scaled, history), "square")
        variance = (history + test) / 2 * self.fit.training.effects.scale**2
        for method in self.methods:
            if method.label == SAFE_CHOICE:
                apart = IFERROR(self.forecast + self.adjustment - method, 0)
                variance += work.column(frame, f"Distance from {SAFE_CHOICE}", apart) ** 2

        coverage = work.cell("Share of outcomes to cover (%)", COVERAGE, "count")
        # Only half the variance rests on the test, which quadruples its degrees of freedom (Satterthwaite).
        quantile = TINV(1 - coverage / 100, IF(tested > 0, 4 * tested, window.count - 1))
        t = work.cell("Student's t for that share", IFERROR(quantile, NOT_AVAILABLE), "ratio")
        return work.column(frame, "Reach either side", IFERROR(t * SQRT(variance), NOT_AVAILABLE))
