"""Every method run on one Training. It is laid out twice: for the backtest, and for the forward forecast."""

from collections.abc import Mapping

from hindsheet.formula.expressions import Column, Expr
from hindsheet.formula.functions import AND, IF, MAX, MIN, OR
from hindsheet.model.methods import METHODS, Forecast, Method
from hindsheet.model.series import Series
from hindsheet.model.training import training_until
from hindsheet.model.workings import AUTO, NOT_AVAILABLE, YES, Workings

Entrants = Mapping[Method, Expr | None]
"""Each method with the condition, if any, on which it takes part."""


class Fit:
    def __init__(self, series: Series, heading: str, cut: Expr, future: Column, methods: Entrants) -> None:
        self._heading = heading
        self.workings = [work := Workings("Fit_Data", heading)]
        self.training = training_until(series, work, cut, future)
        least = work.cell("Lowest actual it may read", MIN(series.up_to(cut, series.actual.all)))
        setting = series.inputs.floor
        # MAX skips a cell that holds text, so the word lifts the floor.
        floored = OR(setting.eq(YES), AND(setting.eq(AUTO), least >= 0))
        self.floor = work.cell("Lowest forecast allowed", IF(floored, 0, "no limit"))
        self.forecasts: dict[str, Forecast] = {}
        """By name, with the members of any method that combines others."""
        self.columns = [
            self._shown(method, condition, floored=method.floored_in_test or cut is not series.training)
            for method, condition in methods.items()
        ]

    def _run(self, method: Method) -> Forecast:
        if method.name not in self.forecasts:
            members = [self._run(METHODS[name]) for name in method.members]
            self.workings.append(work := Workings(f"Fit_{method.name}", self._heading))
            self.forecasts[method.name] = method.forecaster(self.training, work, *members)
        return self.forecasts[method.name]

    def _shown(self, method: Method, condition: Expr | None, *, floored: bool) -> Column:
        forecast, future = self._run(method), self.training.future
        runs = forecast.can_run if condition is None else AND(condition, forecast.can_run)
        value = MAX(self.floor, forecast.value) if floored else forecast.value
        return Column(future.frame, method.name, IF(future.eq(""), "", IF(runs, value, NOT_AVAILABLE)))
