"""The workbook's own metrics as plain functions, one for each, named in lower case: `mae`, `mape`, `mase`...

Each takes the prediction first, then the actual. `mase` also takes the training values and their season.
A missing actual is left out. The result is NaN where the workbook would show n/a.
"""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from hindsheet.errors import InputError
from hindsheet.formula.values import Array
from hindsheet.model.scoring.metrics import METRICS, Metric, naive_error, score

__all__ = sorted(name.lower() for name in METRICS)


class Scorer(Protocol):
    def __call__(
        self, prediction: ArrayLike, actual: ArrayLike, training: ArrayLike | None = None, season: int = 1
    ) -> float: ...


def _numbers(values: ArrayLike, what: str) -> Array:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers: {error}") from None


def _scale(metric: Metric, training: ArrayLike | None, season: int) -> Array | None:
    if not metric.needs_training:
        return None
    if training is None:
        raise InputError(f"{metric.name} is scaled by the history before the test. Pass it as training=.")
    if not isinstance(season, int | np.integer) or season < 1:
        raise InputError(f"The season must be a whole number of periods, from 1, not {season!r}.")
    history = _numbers(training, "training values").ravel()
    return naive_error(history, int(season)) if history.size else None


def _scorer(metric: Metric) -> Scorer:
    def scorer(
        prediction: ArrayLike, actual: ArrayLike, training: ArrayLike | None = None, season: int = 1
    ) -> float:
        predicted, observed = _numbers(prediction, "predictions"), _numbers(actual, "actuals")
        if predicted.shape != observed.shape and predicted.ndim:
            raise InputError(
                f"The prediction has shape {predicted.shape}, but the actual has {observed.shape}."
            )
        scale = _scale(metric, training, season)
        if not observed.size:
            return np.nan
        return float(score(metric.name, predicted.reshape(1, -1), observed.reshape(1, -1), scale)[0])

    scorer.__name__ = scorer.__qualname__ = metric.name.lower()
    scorer.__doc__ = metric.definition
    return scorer


_SCORERS = {name.lower(): _scorer(metric) for name, metric in METRICS.items()}


def __getattr__(name: str) -> Scorer:
    if name not in _SCORERS:
        raise AttributeError(f"There is no metric {name!r}. There are: {', '.join(__all__)}.")
    return _SCORERS[name]


def __dir__() -> list[str]:
    return __all__
