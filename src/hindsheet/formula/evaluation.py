"""Works expressions out with numpy: plain columns whole, recursions row by row, all series at once."""

from collections.abc import Callable, Mapping
from operator import itemgetter

import numpy as np

from hindsheet.formula.expressions import (
    Block,
    Call,
    Column,
    Constant,
    Earlier,
    Expr,
    Position,
    Source,
    Span,
    Stretch,
    Whole,
)
from hindsheet.formula.values import (
    EMPTY,
    ITEM,
    ROW,
    SERIES,
    Array,
    Scalar,
    Value,
    from_numbers,
    gather,
    joined,
    select,
    spread,
    with_errors,
)

_Step = Callable[[int], Value]


def per_series(numbers: Array) -> Value:
    """A column's cells from a (series, row) array, or one cell's from a (series,) array."""
    return from_numbers(np.ascontiguousarray(numbers.T, float).reshape(1, -1, 1, len(numbers)))


class Evaluation:
    """Values of cells and columns, each worked out when first asked for. `given` overrides any of them."""

    def __init__(self, given: Mapping[Source, Value] | None = None) -> None:
        self._known = {source: _full(source, value) for source, value in (given or {}).items()}
        self._series = max((value.number.shape[SERIES] for value in self._known.values()), default=1)

    def value(self, expr: Expr) -> Value:
        # Division by zero and the like are ordinary spreadsheet errors.
        with np.errstate(all="ignore"):
            return self._evaluate(expr)

    def numbers(self, expr: Expr) -> Array:
        """(series, row) floats for a column, (series,) for anything else; NaN where not a number."""
        return self._by_series(expr, self.value(expr).numbers())

    def scalars(self, expr: Expr) -> Array:
        """As `numbers`, but Python objects of every kind."""
        return self._by_series(expr, self.value(expr).scalars())

    def scalar(self, expr: Expr) -> Scalar:
        first: Scalar = self.value(expr).scalars().flat[0]
        return first

    def _by_series(self, expr: Expr, cells: Array) -> Array:
        table = spread(cells[0, :, 0].T, (self._series, cells.shape[ROW]))
        return table if isinstance(expr, Column) else table[:, 0]

    def _evaluate(self, expr: Expr) -> Value:
        match expr:
            case Call():
                return expr.function.behaviour(*map(self._evaluate, expr.parts))
            case Constant():
                return expr.value
            case Source():
                return self._known.get(expr) or self._work_out(expr)
            case Whole():
                return self._evaluate(expr.column).rearranged(lambda array: array.swapaxes(ITEM, ROW))
            case Block():
                return self._evaluate(expr.source).rearranged(lambda a: a.reshape(-1, 1, 1, a.shape[SERIES]))
            case Span():
                return joined([self._evaluate(cell) for cell in expr.cells], ITEM)
            case Stretch():
                return self._stretch(expr)
            case Earlier():
                assert expr.column.opening is not None
                cells = joined([self._evaluate(expr.column.opening), self._evaluate(expr.column)], ROW)
                return cells.rearranged(lambda a: a[:, -expr.column.frame.rows - expr.back : -expr.back])
            case Position():
                return Value(np.arange(1.0, expr.rows + 1).reshape(1, -1, 1, 1))
        raise TypeError(f"{type(expr).__name__} has no value.")

    def _work_out(self, source: Source) -> Value:
        if isinstance(source, Column) and source.recursion:
            self._recur(source.recursion)
        elif source.formula is None:
            self._known[source] = _full(source, source.data)
        else:
            self._known[source] = _full(source, self._evaluate(source.formula).without_blanks())
        return self._known[source]

    def _stretch(self, stretch: Stretch) -> Value:
        first, last = self._evaluate(stretch.first).number, self._evaluate(stretch.last).number
        rows = first + np.arange(stretch.longest).reshape(-1, 1, 1, 1)
        cells = gather(self._evaluate(stretch.column.all), np.minimum(rows, last))
        beyond = rows > last
        return with_errors(select(beyond, EMPTY, cells) if beyond.any() else cells, ~(first <= last))

    def _recur(self, columns: tuple[Column, ...]) -> None:
        frame = columns[0].frame
        done = {column: self._opening_rows(column) for column in columns if column not in self._known}
        steps = [(done[c], self._step(c.formula, done)) for c in done if c.formula is not None]
        for row in range(frame.rows):
            for rows, step in steps:
                rows.append(Value(step(row).number))
        for column, rows in done.items():
            self._known[column] = _full(column, joined(rows[-frame.rows :], ROW))

    def _opening_rows(self, column: Column) -> list[Value]:
        if column.opening is None:
            return []
        return _rows(self._evaluate(column.opening))

    def _step(self, expr: Expr, done: dict[Column, list[Value]]) -> _Step:
        """`expr` as a function of the row. Parts that stand outside the recursion are worked out once."""
        if not _recurs(expr, done):
            rows = _rows(self._evaluate(expr))
            return rows.__getitem__ if len(rows) > 1 else lambda _: rows[0]
        if isinstance(expr, Call):
            behaviour = expr.function.behaviour
            parts = [self._step(argument, done) for argument in expr.parts]
            return lambda row: behaviour(*[part(row) for part in parts])
        column, back = (expr.column, expr.back) if isinstance(expr, Earlier) else (expr, 0)
        assert isinstance(column, Column)
        history = done[column]
        offset = len(history) - back
        return lambda row: history[row + offset]


def _recurs(expr: Expr, recursion: Mapping[Column, object]) -> bool:
    if isinstance(expr, Call):
        return any(_recurs(argument, recursion) for argument in expr.parts)
    return (expr.column if isinstance(expr, Earlier) else expr) in recursion


def _rows(value: Value) -> list[Value]:
    return [value.rearranged(itemgetter(np.s_[:, row : row + 1])) for row in range(value.number.shape[ROW])]


def _full(source: Source, value: Value) -> Value:
    """The value spread over all the source's rows and lanes."""
    rows = source.frame.rows if isinstance(source, Column) else 1
    if value.number.shape[:SERIES] == (1, rows, source.lanes):
        return value
    return value.rearranged(lambda array: spread(array, (1, rows, source.lanes, array.shape[SERIES])))
