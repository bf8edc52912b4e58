"""Accuracy by lag: the backtest run again from each origin in the test period."""

from dataclasses import dataclass

import numpy as np

from hindsheet.formula.evaluation import Evaluation
from hindsheet.formula.expressions import Source
from hindsheet.formula.values import Array
from hindsheet.model.model import Model
from hindsheet.model.scoring.metrics import score
from hindsheet.portfolio.batch import evaluate_all


@dataclass(frozen=True)
class Rolling:
    metric: str
    scores: Array
    """(lag, method), over every origin from which that lag still falls in the test period."""
    counts: Array
    """Forecasts scored at each lag."""
    wins: Array
    """For each method, the origins from which it was closest over the rest of the test."""


def roll(model: Model, evaluation: Evaluation) -> Rolling:
    """For the one series that `evaluation` holds. Origins take the place of series, and run together."""
    series, backtest, selection = model.series, model.backtest, model.selection
    length, metric = int(evaluation.numbers(series.test)[0]), str(evaluation.scalar(selection.metric))
    given: dict[Source, Array] = {series.test: np.arange(length, 0.0, -1)}
    given |= {source: evaluation.numbers(source) for source in (series.actual, selection.metric_number)}
    forecasts = [method.forecast for method in backtest.methods]
    found = evaluate_all(given, [backtest.actual, selection.winner, *forecasts])
    actuals = found[backtest.actual].T[:length]
    by_method = np.concatenate([found[forecast].T[:length] for forecast in forecasts])
    scores = score(
        metric, by_method, np.tile(actuals, (len(forecasts), 1)), evaluation.numbers(backtest.naive_error)
    )
    wins = np.bincount(found[selection.winner].astype(int), minlength=len(forecasts) + 1)[1:]
    return Rolling(metric, scores.reshape(len(forecasts), length).T, np.isfinite(actuals).sum(axis=1), wins)
