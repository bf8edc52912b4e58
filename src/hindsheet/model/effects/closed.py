"""Closed periods: those that are declared so, and kinds of period in which nothing has ever sold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hindsheet.formula.expressions import Column, Expr, Frame
from hindsheet.formula.functions import AND, IF, ISNUMBER, LN, OR, SUM, SUMIF
from hindsheet.model.effects.effect import Evidence, Ratio, Size
from hindsheet.model.effects.past import Past
from hindsheet.model.effects.slots import Slots
from hindsheet.model.known import Driver
from hindsheet.model.window import Window
from hindsheet.model.workings import Workings

_Test = Callable[[Expr], Expr]
"""Whether a period is closed."""


@dataclass(frozen=True, kw_only=True)
class Closed(Size):
    at: _Test


class _Sales(NamedTuple):
    """1 or 0 in each row of a window."""

    counted: Column
    sold: Column


def measure_closed(past: Past) -> list[Size]:
    window, memory, declared = past.window, past.memory, past.declared
    tests: list[_Test] = [declared.is_closed]
    recent = _sales(window, past.work)
    if past.shape.season > 1 and past.shape.calendar.frequency != "weekly":
        # Opening days change, so only the latest weeks are asked.
        tests.append(_never_sold(past.places, recent, past.work))
    sales = recent if memory is window else _sales(memory, past.memory_work)
    flags = {driver.name: _flag_never_sold(driver, past, sales) for driver in past.known.drivers}
    tests += flags.values()
    if past.shape.is_fine:
        tests += _closed_dates(past, sales, tests.copy())

    def at(period: Expr) -> Expr:
        return OR(*(test(period) for test in tests))

    closed = past.work.column(window.frame, "Closed", _in_use(window, at), "count")

    def evidence(work: Workings) -> list[Evidence]:
        causes = {"Closed": closed}
        for name, test in flags.items():
            causes[f"Closed by {name}"] = work.column(
                window.frame, f"Closed by {name}", _in_use(window, test), "count"
            )
        return [Evidence(Frame(1), name, 0 * window.count, SUM(rows.all)) for name, rows in causes.items()]

    future = IF(at(past.future), 0, 1)
    return [Closed(name="Closed", form=Ratio(), future=future, hides=closed.eq(1), evidence=evidence, at=at)]


def _in_use(window: Window, test: _Test) -> Expr:
    return IF(window.row <= window.length, IF(test(window.period), 1, 0), 0)


def _sales(window: Window, work: Workings) -> _Sales:
    counted = work.column(window.frame, "Has an actual", IF(ISNUMBER(window.actual), 1, 0), "count")
    return _Sales(
        counted, work.column(window.frame, "Not zero", IF(window.actual.eq(0), 0, counted), "count")
    )


def _closed_dates(past: Past, sales: _Sales, earlier: list[_Test]) -> list[_Test]:
    """A holiday that fell on a closed Sunday says nothing of the holiday."""
    work, memory = past.memory_work, past.memory
    shut = OR(*(test(memory.period) for test in earlier))
    counted = work.column(memory.frame, "Open so far", IF(sales.counted.eq(1), IF(shut, 0, 1), 0), "count")
    sales = _Sales(counted, sales.sold)
    tests = [_never_sold(past.places_in_year, sales, work)]
    if past.holidays is not None:
        tests.append(_never_sold(past.holidays, sales, work, least=1))
    return tests


def _too_often(periods: Expr, chance: Expr, least: int) -> Expr:
    # In logarithms, because LibreOffice makes an error of a power that is too small to hold.
    return AND(periods >= least, periods * LN(chance) < LN(0.01))


def _never_sold(slots: Slots, sales: _Sales, work: Workings, least: int = 2) -> _Test:
    """Every period in the slot was zero, more often than the zeros elsewhere make likely."""
    frame, name = slots.number.frame, slots.row.label
    periods = work.column(frame, "Periods", SUMIF(slots.row.all, slots.number, sales.counted.all), "count")
    sold = work.column(frame, "Not zero", SUMIF(slots.row.all, slots.number, sales.sold.all), "count")
    elsewhere = SUM(sales.counted.all) - SUMIF(sold.all, 0, periods.all)
    chance = (elsewhere - SUM(sales.sold.all) + 1) / (elsewhere + 2)
    chance = work.cell(f"{name}: chance of a zero where it sells", IF(chance > 0, chance, 1), "ratio")
    evidence: Expr = _too_often(periods, chance, least)
    if slots.family is not None:
        # A holiday not seen yet is closed if all the others were.
        kin = [SUMIF(slots.family.all, slots.family, each.all) for each in (periods, sold)]
        evidence = OR(evidence, AND(kin[1].eq(0), _too_often(kin[0], chance, 2)))
    closed = work.column(frame, "Closed", IF(AND(sold.eq(0), evidence), 1, 0), "count")
    return lambda period: slots.look_up(closed, period, 0).eq(1)


def _flag_never_sold(driver: Driver, past: Past, sales: _Sales) -> _Test:
    def slot_at(period: Expr) -> Expr:
        value = driver.at(period)
        return IF(value.eq(0), 1, IF(value.eq(1), 2, 0))

    slots = Slots.of(
        past.memory, past.memory_work, f"{driver.name}: 1 if off, 2 if on", 2, slot_at, optional=True
    )
    return _never_sold(slots, sales, past.memory_work)
