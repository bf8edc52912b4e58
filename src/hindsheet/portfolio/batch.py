"""Evaluates expressions for any number of series, a slice at a time so that memory stays bounded."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hindsheet.formula.evaluation import Evaluation, per_series
from hindsheet.formula.expressions import Source
from hindsheet.formula.values import Array, Value, from_scalars
from hindsheet.model.shape import Shape

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""

_CELLS_PER_SLICE = 1_000_000
_MOST_THREADS = 4


def quietly(_task: str, _done: int, _total: int) -> None:
    """Progress that nobody watches."""


def _cells(array: Array) -> Value:
    if array.dtype != object:
        return per_series(array)
    return from_scalars(array.T.ravel().tolist(), (1, -1, 1, len(array)))


def evaluate_all(
    shape: Shape, given: Mapping[Source, Array], wanted: Iterable[Source], progress: Progress = quietly
) -> dict[Source, Array]:
    """Each wanted source with a row per series: floats, or objects for text.

    Any source can be given, a setting as well as a column. One given row serves all.
    """
    sources = list(wanted)
    count = max(map(len, given.values()))
    widest = max(4 * shape.rows, shape.window_rows * max(shape.season, shape.test_rows, shape.horizon))
    step = max(1, _CELLS_PER_SLICE // widest)

    def evaluate(start: int) -> list[Array]:
        rows = slice(start, start + step)
        evaluation = Evaluation(
            {to: _cells(array[rows] if len(array) > 1 else array) for to, array in given.items()}
        )
        return [(evaluation.scalars if s.kind == "text" else evaluation.numbers)(s).copy() for s in sources]

    slices = []
    # numpy lets go of the interpreter lock, so threads use the other cores.
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        for done in pool.map(evaluate, range(0, count, step)):
            slices.append(done)
            progress("Backtesting", min(count, len(slices) * step), count)
    finally:
        pool.shutdown(cancel_futures=True)
    return {source: np.concatenate(parts) for source, *parts in zip(sources, *slices, strict=True)}
