"""The closed list of worksheet functions: each Excel name beside its numpy behaviour.

All but FORECAST.ETS are in Excel 2016, Excel for the web and LibreOffice 7.4. Functions that take ranges
skip blanks, text and logicals, and fail on an error. LibreOffice counts logicals as numbers, so no
formula may hand them one: write IF(test, x, "") and never IF(test, x). Nor may one count the
blanks that pass through an IF, which are zeros in Excel and stay blank in LibreOffice.
"""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial, reduce

import numpy as np

from hindsheet.formula import operators
from hindsheet.formula.expressions import (
    ARRAY_OF_ONE,
    Block,
    Call,
    Column,
    Expr,
    Operand,
    Position,
    call,
    expression,
    references,
)
from hindsheet.formula.grouping import sums_by_key
from hindsheet.formula.operators import Function, finite
from hindsheet.formula.student import t_quantiles
from hindsheet.formula.values import (
    BLANK,
    ERROR,
    ITEM,
    NUMBER,
    TEXT,
    Array,
    Value,
    as_text,
    cell_by_cell,
    gather,
    joined,
    logical,
    select,
    spread,
    with_errors,
)

DAY_ZERO = np.datetime64("1899-12-30")
"""Date serials count from here, from March 1900 on."""

_SUMS = {"SUM", "SUMSQ", "SUMPRODUCT", "PRODUCT", "MIN", "MAX"}
_CHOICES = {"IF", "IFERROR", "CHOOSE"}
_ROW, _IF_ARRAY = Function("ROW", lambda cells: cells), Function("IF", lambda _test, cells: cells)


def _cellwise(name: str, behaviour: Callable[..., Value]) -> Callable[..., Expr]:
    return partial(call, Function(name, behaviour))


def _ranged(name: str, behaviour: Callable[..., Value]) -> Callable[..., Expr]:
    function = Function(name, behaviour, cellwise=False)

    def apply(*arguments: Operand) -> Expr:
        return call(function, *(_kept_an_array(name, expression(each)) for each in arguments))

    return apply


def _kept_an_array(function: str, argument: Expr) -> Expr:
    """Excel turns a calculation over one cell into a single value. MATCH and INDEX then refuse it, and
    sums fail on its "". Inside an IF whose test is an array, {1} or ROW(cells), it stays an array."""
    if not (isinstance(argument, Call) and argument.is_range) or argument.size > 1:
        return argument
    if function in ("MATCH", "INDEX") or (function in _SUMS and argument.function.name in _CHOICES):
        cells = next(part for part in references(argument) if part.is_range)
        return call(_IF_ARRAY, ARRAY_OF_ONE if argument.size else call(_ROW, cells), argument)
    return argument


def _joined_tests(name: str, combine: np.ufunc) -> Callable[..., Expr]:
    function = Function(name, partial(_connective, combine), cellwise=False)

    def apply(*tests: Operand) -> Expr:
        if any(isinstance(test, Expr) and test.is_range for test in tests):
            raise ValueError(f"{name} gives one answer for a whole range. Multiply or add the tests.")
        return call(function, *tests)

    return apply


def _total(array: Array) -> Array:
    total: Array = array.sum(ITEM, keepdims=True)
    return total


def _filled(cells: Value, filler: float) -> Array:
    """The numbers and errors of a range, with `filler` in place of whatever is skipped."""
    return cells.number if cells.tag is None else np.where(cells.tag == NUMBER, cells.number, filler)


def _if(test: Value, chosen: Value, other: Value) -> Value:
    return with_errors(select(test.number != 0, chosen, other).without_blanks(), np.isnan(test.number))


def _choose(position: Value, *options: Value) -> Value:
    result = ERROR
    for place, option in enumerate(options, 1):
        result = select(np.floor(position.number) == place, option, result)
    return result


def _connective(combine: np.ufunc, *tests: Value) -> Value:
    truth = reduce(combine, (test.number != 0 for test in tests))
    return logical(truth, reduce(np.logical_or, (np.isnan(test.number) for test in tests)))


def _rounded(number: float, places: float) -> Decimal:
    """Halves go away from zero, judged on the 15 digits that a spreadsheet shows."""
    step = Decimal(1).scaleb(-int(places))
    return Decimal(f"{number:.15g}").quantize(step, ROUND_HALF_UP, Context(prec=400)) or step * 0


def _fixed(number: Value, places: Value) -> Value:
    return cell_by_cell(lambda *cell: f"{_rounded(*cell):,f}", Value(number.number), Value(places.number))


def _round(number: Value, places: Value) -> Value:
    scale = 10.0 ** np.trunc(places.number)
    # The nudge takes a half that binary holds just too low, such as 1.005, away from zero too.
    whole = np.floor(np.abs(number.number) * scale * (1 + 2.0**-51) + 0.5)
    return Value(np.sign(number.number) * whole / scale + 0.0)


def _date(year: Value, month: Value, day: Value) -> Value:
    months = (np.floor(year.number) - 1970) * 12 + np.floor(month.number) - 1
    first = np.nan_to_num(months).astype(int).astype("M8[M]").astype("M8[D]")
    return Value((first - DAY_ZERO).astype(float) + np.floor(day.number) - 1 + 0 * months)


def _date_part(part: Callable[[Array], Array], serial: Value) -> Value:
    dates = DAY_ZERO + np.nan_to_num(serial.number).astype("timedelta64[D]")
    return Value(part(dates).astype(float) + 0 * serial.number)


def _sum(*ranges: Value) -> Value:
    return Value(reduce(np.add, (_total(_filled(cells, 0)) for cells in ranges)))


def _count(*ranges: Value) -> Value:
    return Value(reduce(np.add, (_total(cells.is_number) for cells in ranges)).astype(float))


def _counta(cells: Value) -> Value:
    return Value(_total(spread(cells.tags != BLANK, cells.number.shape)).astype(float))


def _average(*ranges: Value) -> Value:
    return Value(_sum(*ranges).number / _count(*ranges).number)


def _extreme(pick: np.ufunc, filler: float, *ranges: Value) -> Value:
    extreme = reduce(pick, (pick.reduce(_filled(cells, filler), ITEM, keepdims=True) for cells in ranges))
    return Value(np.where(extreme == filler, 0.0, extreme))


def _ranked(cells: Value, *ranks: Array) -> Value:
    """The mean of the numbers at the given ranks, counted from the largest."""
    ordered = Value(-np.sort(-cells.numbers(), ITEM))
    mean = sum(gather(ordered, rank).number for rank in ranks) / len(ranks)
    return with_errors(Value(np.asarray(mean)), cells.has_error)


def _median(*ranges: Value) -> Value:
    cells = joined(ranges, ITEM)
    middle = (_count(cells).number + 1) / 2
    return _ranked(cells, np.floor(middle), np.ceil(middle))


def _stdev(cells: Value) -> Value:
    deviation = np.where(cells.is_number, cells.number - _average(cells).number, 0)
    count = _count(cells).number
    return Value(np.sqrt(_total(deviation**2) / np.where(count > 1, count - 1, np.nan)))


def _line(y: Value, x: Value) -> tuple[Array, Array, Array]:
    """Least squares over the pairs in which both are numbers: the slope and the two means."""
    paired = y.is_number & x.is_number
    mean_y, mean_x = (_total(np.where(paired, axis.number, 0)) / _total(paired) for axis in (y, x))
    off_y, off_x = np.where(paired, y.number - mean_y, 0), np.where(paired, x.number - mean_x, 0)
    failed = y.has_error | x.has_error
    return np.where(failed, np.nan, _total(off_y * off_x) / _total(off_x**2)), mean_y, mean_x


def _forecast_linear(at: Value, y: Value, x: Value) -> Value:
    slope, mean_y, mean_x = _line(y, x)
    return finite(mean_y + slope * (at.number - mean_x))


def _correl(y: Value, x: Value) -> Value:
    slope, inverse_slope = _line(y, x)[0], _line(x, y)[0]
    return finite(np.sign(slope) * np.sqrt(slope * inverse_slope))


def _sumif(keys: Value, key: Value, cells: Value) -> Value:
    return Value(sums_by_key(keys.numbers(), key.number, _filled(cells, 0)))


def _countif(keys: Value, key: Value) -> Value:
    return Value(sums_by_key(keys.numbers(), key.number, np.ones((1, 1, 1, 1))))


def _sumproduct(*ranges: Value) -> Value:
    return Value(_total(reduce(np.multiply, (_filled(cells, 0) for cells in ranges))))


def _product(*ranges: Value) -> Value:
    product = reduce(np.multiply, (_filled(cells, 1).prod(ITEM, keepdims=True) for cells in ranges))
    return finite(product * (_count(*ranges).number > 0))


def _match(wanted: Value, cells: Value, _exactly: Value) -> Value:
    hits = (operators.EQUAL.behaviour(wanted, cells).number == 1) & (cells.tags != BLANK)
    first = hits.argmax(ITEM, keepdims=True) + 1.0
    return Value(np.where(hits.any(ITEM, keepdims=True), first, np.nan))


IF = _cellwise("IF", _if)
IFERROR = _cellwise("IFERROR", lambda tried, other: select(tried.is_error, other, tried).without_blanks())
CHOOSE = _cellwise("CHOOSE", _choose)
AND = _joined_tests("AND", np.logical_and)
OR = _joined_tests("OR", np.logical_or)
NA = _cellwise("NA", lambda: ERROR)
NOT = _cellwise("NOT", lambda test: logical(test.number == 0, np.isnan(test.number)))
ISTEXT = _cellwise("ISTEXT", lambda cells: logical(spread(cells.tags >= TEXT, cells.number.shape)))
ISNUMBER = _cellwise("ISNUMBER", lambda cells: logical(cells.is_number))

ABS = _cellwise("ABS", lambda x: Value(np.abs(x.number)))
SQRT = _cellwise("SQRT", lambda x: Value(np.sqrt(x.number)))
ISFORMULA = _cellwise("_xlfn.ISFORMULA", lambda cells: logical(np.ones(cells.number.shape, bool)))
"""Only for columns of formulas, where it holds until someone types over one."""
LOG10 = _cellwise("LOG10", lambda x: finite(np.log10(x.number)))
LN = _cellwise("LN", lambda x: finite(np.log(x.number)))
EXP = _cellwise("EXP", lambda x: finite(np.exp(x.number)))
SIGN = _cellwise("SIGN", lambda x: Value(np.sign(x.number)))
ROUND = _cellwise("ROUND", _round)
INT = _cellwise("INT", lambda x: Value(np.floor(x.number)))
MOD = _cellwise(
    "MOD", lambda x, divisor: Value(x.number - divisor.number * np.floor(x.number / divisor.number))
)

EXACT = _cellwise("EXACT", partial(cell_by_cell, lambda left, right: as_text(left) == as_text(right)))
FIXED = _cellwise("FIXED", _fixed)
"""The programs disagree on a half that binary cannot hold exactly, such as 1.005."""
YEAR = _cellwise("YEAR", partial(_date_part, lambda day: day.astype("M8[Y]").astype(int) + 1970))
MONTH = _cellwise("MONTH", partial(_date_part, lambda day: day.astype("M8[M]").astype(int) % 12 + 1))
DAY = _cellwise("DAY", partial(_date_part, lambda day: (day - day.astype("M8[M]")).astype(int) + 1))
DATE = _cellwise("DATE", _date)
"""For years from 1901. Months and days run over into the next, as on a sheet."""
_WEEKDAY = _cellwise("WEEKDAY", lambda serial, _monday_first: Value((np.floor(serial.number) - 2) % 7 + 1))

SUM = _ranged("SUM", _sum)
SUMSQ = _ranged("SUMSQ", lambda cells: Value(_total(_filled(cells, 0) ** 2)))
SUMPRODUCT = _ranged("SUMPRODUCT", _sumproduct)
PRODUCT = _ranged("PRODUCT", _product)
SUMIF = _ranged("SUMIF", _sumif)
COUNTIF = _ranged("COUNTIF", _countif)
"""Both are for a numeric key only: a text key would be read as a pattern."""
COUNT = _ranged("COUNT", _count)
COUNTA = _ranged("COUNTA", _counta)
AVERAGE = _ranged("AVERAGE", _average)
MIN = _ranged("MIN", partial(_extreme, np.minimum, np.inf))
MAX = _ranged("MAX", partial(_extreme, np.maximum, -np.inf))
MEDIAN = _ranged("MEDIAN", _median)
LARGE = _ranged("LARGE", lambda cells, rank: _ranked(cells, rank.number))
SMALL = _ranged("SMALL", lambda cells, rank: _ranked(cells, _count(cells).number + 1 - rank.number))
STDEV = _ranged("STDEV", _stdev)
SLOPE = _ranged("SLOPE", lambda y, x: finite(_line(y, x)[0]))
CORREL = _ranged("CORREL", _correl)
TINV = _cellwise("TINV", lambda tails, freedom: Value(t_quantiles(tails.number, freedom.number)))
FORECAST_LINEAR = _ranged("_xlfn.FORECAST.LINEAR", _forecast_linear)
FORECAST_ETS = _ranged("_xlfn.FORECAST.ETS", lambda *_: ERROR)
"""Its algorithm is unpublished, so here it fails, as it does in Excel for the web."""
INDEX = _ranged("INDEX", lambda cells, position: gather(cells, position.number))
"""Never for position 0, which Excel reads as the whole range."""
_MATCH = _ranged("MATCH", _match)


def MATCH(wanted: Operand, cells: Expr) -> Expr:
    """The first equal cell. Not for users' text, in which Excel reads * and ? as wildcards."""
    return _MATCH(wanted, cells, 0)


def WEEKDAY(date: Operand) -> Expr:
    """1 for Monday to 7 for Sunday."""
    return _WEEKDAY(date, 2)


def shifted(column: Column, rows: int, off_the_end: Operand = "") -> Expr:
    """The cell `rows` further down a finished column, or further up if negative. A blank gives 0."""
    row = Position(column.frame)
    inside, there = (row > -rows, row - -rows) if rows < 0 else (row <= column.frame.rows - rows, row + rows)
    return IF(inside, INDEX(column.all, there), off_the_end)


def INDEX_BLOCK(block: Block, row: Operand, lane: Operand) -> Expr:
    def behaviour(cells: Value, down: Value, across: Value) -> Value:
        return gather(cells, (down.number - 1) * block.source.lanes + across.number)

    return _ranged("INDEX", behaviour)(block, row, lane)


def JOIN(*parts: Operand) -> Expr:
    """The & operator."""
    return call(operators.CONCATENATE, *parts)


def CASES(*cases: tuple[Expr, Operand], otherwise: Operand) -> Expr:
    """Nested IFs: the result of the first test that holds."""
    (test, result), *rest = cases
    return IF(test, result, CASES(*rest, otherwise=otherwise) if rest else otherwise)
