"""The workbook's own metrics as plain functions. Each takes the prediction first, then the actual.

A missing actual is left out. The result is NaN where the workbook would show n/a.
"""

import numpy as np
from numpy.typing import ArrayLike

from hindsheet.errors import InputError
from hindsheet.model.scoring.metrics import score

__all__ = ["bias", "mae", "mape", "mse", "rmse", "wape"]


def _score(name: str, prediction: ArrayLike, actual: ArrayLike) -> float:
    try:
        predicted, observed = np.asarray(prediction, float), np.asarray(actual, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The prediction and the actual must be numbers: {error}") from None
    if predicted.shape != observed.shape and predicted.ndim:
        raise InputError(f"The prediction has shape {predicted.shape}, but the actual has {observed.shape}.")
    if not observed.size:
        return np.nan
    return float(score(name, predicted.reshape(1, -1), observed.reshape(1, -1))[0])


def mae(prediction: ArrayLike, actual: ArrayLike) -> float:
    """Mean absolute error."""
    return _score("MAE", prediction, actual)


def mape(prediction: ArrayLike, actual: ArrayLike) -> float:
    """Mean absolute percentage error, in percentage points. Zero actuals are left out."""
    return _score("MAPE", prediction, actual)


def mse(prediction: ArrayLike, actual: ArrayLike) -> float:
    """Mean squared error."""
    return _score("MSE", prediction, actual)


def rmse(prediction: ArrayLike, actual: ArrayLike) -> float:
    """Root mean squared error."""
    return _score("RMSE", prediction, actual)


def bias(prediction: ArrayLike, actual: ArrayLike) -> float:
    """The mean of prediction − actual: positive is over-forecast."""
    return _score("Bias", prediction, actual)


def wape(prediction: ArrayLike, actual: ArrayLike) -> float:
    """Total absolute error over total absolute actuals, in percentage points."""
    return _score("WAPE", prediction, actual)
