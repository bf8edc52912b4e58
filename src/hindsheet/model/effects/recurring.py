"""Recurring events: rows with one name share an effect, measured against the ordinary periods around each."""

from dataclasses import replace

from hindsheet.formula.expressions import Column, Expr
from hindsheet.formula.functions import AND, IF, IFERROR, INDEX, ISNUMBER, MAX, MIN, SUMIF
from hindsheet.model.effects.calendar import ratio_size
from hindsheet.model.effects.effect import Evidence, RatioOrAmount, Size
from hindsheet.model.effects.expectation import SMALLEST_RATIO
from hindsheet.model.effects.past import Past
from hindsheet.model.workings import Workings

_NAME = "Events"


class _Totals:
    """For each row of the events: sums over every past event of the same name."""

    def __init__(self, past: Past, actual: Column, expected: Column, counts: Column) -> None:
        declared, memory, work = past.declared, past.memory, past.memory_work
        events, frame = declared.events, declared.row.frame
        work.column(frame, "Event row", declared.row, "count")
        first = work.column(frame, "From row", MAX(1, events.first - memory.start + 1), "count")
        last = work.column(frame, "To row", MIN(memory.length, events.last - memory.start + 1), "count")
        seen = AND(declared.is_recurring, first <= last)
        reach = MAX(max(3, past.shape.frequency.usual_test // 2 * past.shape.is_fine), last - first + 1)
        top = work.column(frame, "Nearby from row", IF(seen, MAX(1, first - reach), 0), "count")
        bottom = work.column(frame, "Nearby to row", IF(seen, MIN(memory.length, last + reach), 0), "count")

        def total(column: Column, group: Expr | int, start: Expr, end: Expr) -> Expr:
            marks = declared.recurring.between(
                start + memory.start - 1, end + memory.start - 1, memory.frame.rows
            )
            return SUMIF(marks, group, column.between(start, end))

        nearby = total(actual, 0, top, bottom) / total(expected, 0, top, bottom)
        level = work.column(frame, "Level nearby", IF(seen, IFERROR(nearby, ""), ""), "either")

        def by_name(label: str, column: Column, scale: Expr | int = 1) -> Expr:
            own = IF(ISNUMBER(level), total(column, events.group, first, last) * scale, 0)
            return SUMIF(events.group.all, declared.row, work.column(frame, label, own, "either").all)

        self.periods = work.column(frame, "Periods of that name", by_name("Periods", counts), "count")
        self.actual, self.expected = by_name("Actual", actual), by_name("Expected", expected, level)
        self.ratio = IF(self.expected > 0, MAX(SMALLEST_RATIO, self.actual / self.expected), 1)


def measure_recurring(past: Past) -> list[Size]:
    declared, expectation, window, work = past.declared, past.expectation, past.window, past.memory_work
    frame = declared.row.frame
    neutral: Expr | int = 1
    if expectation is not None:
        totals = _Totals(past, expectation.actual, expectation.now()[0], expectation.counts)
        table = work.column(frame, "Effect", totals.ratio, "ratio")
    else:
        rest = past.rest_as("Before events", in_events=True)
        counts = work.column(window.frame, "Counts", IF(ISNUMBER(rest), 1, 0), "count")
        totals = _Totals(past, rest, counts, counts)
        is_ratio = work.cell("None below zero, so an event is a ratio", MIN(rest.all) >= 0, "flag")
        neutral = IF(is_ratio, 1, 0)
        amount = (totals.actual - totals.expected) / MAX(1, totals.periods)
        table = work.column(frame, "Effect", IF(is_ratio, totals.ratio, amount), "either")

    def at(period: Expr) -> Expr:
        group = INDEX(declared.recurring.all, period)
        return IF(group > 0, INDEX(table.all, group), neutral)

    def evidence(_: Workings) -> list[Evidence]:
        return [Evidence(frame, declared.events.name, table, totals.periods)]

    if expectation is not None:
        size = ratio_size(past, _NAME, at, IF(expectation.counts.eq(1), at(past.memory.period), 1))
    else:
        before, after = past.everywhere(_NAME, at)
        size = Size(name=_NAME, form=RatioOrAmount(is_ratio), past=before, future=after)
    return [replace(size, evidence=evidence)]
