"""Runs a recursion row by row. Its formulas become a flat list of numpy calls into ready-made arrays."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from hindsheet.formula.expressions import Call, Column, Earlier, Expr
from hindsheet.formula.functions import BRANCH
from hindsheet.formula.values import ROW, SERIES, Array, Value, spread

_Rows: TypeAlias = Sequence[Any]
"""An operand in each row, mostly an array of (lane, series)."""


class Recursion:
    def __init__(self, columns: Sequence[Column], evaluate: Callable[[Expr], Value]) -> None:
        self._columns, self._count = columns, columns[0].rows
        self._members = set(columns)
        self._outside: dict[Expr, Value] = {}
        for column in columns:
            for part in (column.opening, column.formula):
                if part is not None:
                    self._evaluate_outside(part, evaluate)
        self._series = max((value.shape[SERIES] for value in self._outside.values()), default=1)
        self._numbers: dict[Expr, _Rows] = {}
        self._history: dict[Column, list[Array]] = {}
        self._steps: list[tuple[Callable[..., Any], _Rows, _Rows, _Rows]] = []

    def run(self) -> dict[Column, Value]:
        arrays = {column: self._opened(column) for column in self._columns}
        for column in self._columns:
            assert column.formula is not None
            self._compute(column.formula, self._history[column][-self._count :])
        for row in range(self._count):
            for step, left, right, out in self._steps:
                step(left[row], right[row], out[row])
        return {column: Value(array[np.newaxis, -self._count :]) for column, array in arrays.items()}

    def _recurs(self, expr: Expr) -> bool:
        if isinstance(expr, Call):
            return any(map(self._recurs, expr.parts))
        return (expr.column if isinstance(expr, Earlier) else expr) in self._members

    def _evaluate_outside(self, expr: Expr, evaluate: Callable[[Expr], Value]) -> None:
        """Parts that stand outside the recursion are worked out once, for all rows."""
        if not self._recurs(expr):
            self._outside[expr] = evaluate(expr)
        elif isinstance(expr, Call):
            for part in expr.parts:
                self._evaluate_outside(part, evaluate)

    def _opened(self, column: Column) -> Array:
        depth = column.opening.rows if column.opening is not None else 0
        array = np.empty((depth + self._count, column.lanes, self._series))
        if column.opening is not None:
            array[:depth] = self._outside[column.opening].number[0]
        self._history[column] = list(array)
        return array

    def _in_each_row(self, array: Array, lanes: int) -> _Rows:
        if array.shape[ROW] > 1:
            return list(array[0])
        # numpy is quickest where nothing has to be broadcast.
        return [np.ascontiguousarray(spread(array[0, 0], (lanes, self._series)))] * self._count

    def _number(self, expr: Expr, lanes: int) -> _Rows:
        """What arithmetic sees of `expr` in each row."""
        if expr in self._outside:
            return self._in_each_row(self._outside[expr].number, lanes)
        if isinstance(expr, Column | Earlier):
            column, back = (expr.column, expr.back) if isinstance(expr, Earlier) else (expr, 0)
            return self._history[column][-self._count - back :]
        if expr not in self._numbers:
            self._compute(expr, [np.empty((expr.lanes, self._series))] * self._count)
        return self._numbers[expr]

    def _compute(self, expr: Expr, out: _Rows) -> None:
        """Adds the steps that put the number of `expr` into `out`."""
        step: Callable[..., Any]
        if expr in self._outside or not isinstance(expr, Call):
            step, left, right = _copy, self._number(expr, expr.lanes), out
        elif expr.function.arithmetic:
            step, (left, right) = expr.function.arithmetic, (self._number(p, expr.lanes) for p in expr.parts)
        elif expr.function is BRANCH and (tests := self._settled(expr.parts[0])):
            branches = (self._number(part, expr.lanes) for part in expr.parts[1:])
            step, left, right = _branch, tests, list(zip(*branches, strict=False))
        else:
            step, left, right = _in_full, [self._value(expr)] * self._count, range(self._count)
        self._steps.append((step, left, right, out))
        if out[0].shape[0] == expr.lanes:
            self._numbers[expr] = out

    def _settled(self, test: Expr) -> _Rows | None:
        """A test that is known beforehand, and is True or False in a row where all series agree."""
        if test not in self._outside or np.isnan(number := self._outside[test].number).any():
            return None
        truth = spread(number[0] != 0, (self._count, *number.shape[2:]))
        everywhere, anywhere = truth.all((1, 2)).tolist(), truth.any((1, 2)).tolist()
        return [truth[row] if some and not everywhere[row] else some for row, some in enumerate(anywhere)]

    def _value(self, expr: Expr) -> Callable[[int], Value]:
        """`expr` with its text and logicals, as a function of the row. This is the slow path."""
        if expr in self._outside:
            whole = self._outside[expr]
            if whole.shape[ROW] == 1:
                return lambda _: whole
            return lambda row: whole.moved(lambda a: a[:, row : row + 1] if a.shape[ROW] > 1 else a)
        if isinstance(expr, Call) and not expr.function.arithmetic:
            behaviour, parts = expr.function.behaviour, [self._value(part) for part in expr.parts]
            return lambda row: behaviour(*[part(row) for part in parts])
        numbers = self._number(expr, expr.lanes)
        return lambda row: Value(numbers[row][np.newaxis, np.newaxis])


def _copy(source: Array, _unused: Array, out: Array) -> None:
    out[...] = source


def _branch(test: Array | bool, branches: tuple[Array, Array], out: Array) -> None:
    out[...] = branches[not test] if isinstance(test, bool) else np.where(test, *branches)


def _in_full(value_in: Callable[[int], Value], row: int, out: Array) -> None:
    out[...] = value_in(row).number[0, 0]
