"""Accuracy by lag: the backtest run again from each origin in the test period."""

from dataclasses import dataclass

import numpy as np

from hindsheet.formula.expressions import Source
from hindsheet.formula.values import Array
from hindsheet.model.analysis import Analysis
from hindsheet.model.batch import evaluate_all
from hindsheet.model.metrics import METRICS, score


@dataclass(frozen=True)
class Rolling:
    metric: str
    scores: Array
    """(lag, method), over every origin from which that lag still falls in the test period."""
    counts: Array
    """Forecasts scored at each lag."""
    wins: Array
    """For each method, the origins from which it was closest over the rest of the test."""


def roll(analysis: Analysis, index: int) -> Rolling:
    """The origins take the place of series, so they are all evaluated together."""
    model = analysis.model
    series, backtest, selection = model.series, model.backtest, model.selection
    length, metric = int(analysis[series.test][index]), analysis[selection.metric][index]
    given: dict[Source, Array] = {
        series.actual: analysis.actuals[[index]],
        series.test: np.arange(length, 0.0, -1),
        selection.metric_number: np.array([list(METRICS).index(metric) + 1.0]),
    }
    forecasts = [method.forecast for method in backtest.methods]
    found = evaluate_all(analysis.shape, given, [backtest.actual, selection.winner, *forecasts])
    actuals = found[backtest.actual].T[:length]
    by_method = np.concatenate([found[forecast].T[:length] for forecast in forecasts])
    scores = score(
        metric, by_method, np.tile(actuals, (len(forecasts), 1)), analysis[backtest.naive_error][[index]]
    )
    wins = np.bincount(found[selection.winner].astype(int), minlength=len(forecasts) + 1)[1:]
    return Rolling(metric, scores.reshape(len(forecasts), length).T, np.isfinite(actuals).sum(axis=1), wins)
