"""A portfolio's overrides as formulas: for the selected line, and for every series of a live plan."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from hindsheet.formula.evaluation import Evaluation, per_series
from hindsheet.formula.expressions import Cell, Column, Expr, Position
from hindsheet.formula.functions import ABS, AND, IF, IFERROR, INDEX, INDEX_BLOCK, OR, SUM
from hindsheet.formula.values import Value, from_scalars, select
from hindsheet.model.forecast.overrides import OverrideRule
from hindsheet.model.given import CHANGES, PERCENT, Overrides
from hindsheet.model.workings import Workings
from hindsheet.portfolio.sharing import Share, final, rate_and_flat, restores
from hindsheet.portfolio.totals import Totals
from hindsheet.workbook.live.grid import block_of
from hindsheet.workbook.live.lines import Lines

_ALL = "All"


class Overriding:
    def __init__(self, rows: Overrides, lines: Lines) -> None:
        self._rows, self._lines = rows, lines
        self.work = work = Workings("Plan", "Which series each override reaches")
        frame, sums = rows.number.frame, lines.sums
        work.column(frame, "Override", rows.number, "count")
        reaches = OR(rows.target.eq(0), lines.holds_selected(rows.target))
        last = work.column(
            frame, "Last period, if it reaches the selected", IF(reaches, rows.last, 0), "count"
        )
        self.of_selected = replace(rows, last=last)
        shared = AND(rows.target > sums.series, rows.change.ne(CHANGES.index(PERCENT) + 1))
        self._is_shared = work.column(frame, "Its amount is shared", IF(shared, 1, 0), "count")
        self.are_as_built = self._unchanged()

    def shares_with_selected(self, period: Expr) -> Expr:
        """Whether the selected series takes a share of some sum's override in the period."""
        rows = self.of_selected
        return SUM((rows.first.all <= period) * (rows.last.all >= period) * self._is_shared.all) > 0

    def of_every_series(
        self, totals: Totals, statistical: Column, period: Cell, of_sums: Column | None
    ) -> Expr:
        """Each series' final forecast, from its statistical one and those of the sums."""
        rows, lines, work = self._rows, self._lines, self.work
        frame, lanes = rows.number.frame, period.lanes
        rule = OverrideRule(rows, work)
        covers = IF(AND(rows.first <= period, rows.last >= period), 1, 0)
        covers = work.column(frame, "In force in period", covers, "count", lanes=lanes)
        in_force = work.cell("Overrides in force in each period", SUM(covers.all), "count", lanes=lanes)
        everyone = OR(rows.target.eq(0), rows.target.eq(lines.sums.total_number))
        target = work.column(frame, "Line", IF(everyone, _ALL, rows.target), "count").all
        added = rule.added.all
        if of_sums is not None:
            share = self._share(totals, rule, covers, of_sums, period)
            added = share.of_part(statistical, lines.sign_in(target))
        number = lines.work.column(lines.frame, "Line", Position(lines.frame), "count")
        reaches = reduce(add, [target.eq(number), *lines.are_part_of(target)], target.eq(_ALL))
        count = lines.work.column(lines.frame, "Overrides on it", SUM(reaches * (rows.last.all > 0)), "count")
        fit = totals.analysis.model.outlook.fit
        floor = lines.work.column(lines.frame, "Lowest allowed", _bounds(totals, fit.floor))
        ceiling = None
        if fit.ceiling is not None:
            ceiling = lines.work.column(lines.frame, "Highest allowed", _bounds(totals, fit.ceiling))
        judged = final(rule, statistical, covers.all * reaches, added, floor, ceiling)
        return IF(count * in_force > 0, judged, statistical)

    def _share(
        self, totals: Totals, rule: OverrideRule, covers: Column, of_sums: Column, period: Cell
    ) -> Share:
        lines, work, sums = self._lines, self.work, self._lines.sums
        frame, lanes = covers.frame, covers.lanes
        statistical = totals.analysis[totals.analysis.model.outlook.statistical]
        sizes, size = sums.add(np.abs(statistical), signed=False), of_sums
        if not np.array_equal(sizes, totals.statistical, equal_nan=True):
            size = lines.work.column(lines.sum_frame, "Ignoring signs", block_of(sizes), lanes=lanes)
        running = sums.add(np.isfinite(statistical[:, :1]) * 1.0, signed=False)
        parts = lines.work.column(lines.sum_frame, "Running parts", per_series(running.T), "count")
        row, on_sum = self._rows.target - sums.series, self._is_shared > 0
        step = period - INDEX(period.across, 1) + 1
        restored = work.column(frame, "It sets a sum", restores(rule, on_sum), "count")
        total, whole = (INDEX_BLOCK(each.block, row, step) for each in (of_sums, size))
        rate, flat = rate_and_flat(rule, on_sum, restored, total, whole, INDEX(parts.all, row))
        return Share(
            restored.all,
            work.column(frame, "Added per unit of a part", IF(covers, rate, 0), "ratio", lanes=lanes).all,
            work.column(frame, "Added to each part", IF(covers, flat, 0), lanes=lanes).all,
        )

    def _unchanged(self) -> Cell:
        rows, work, built = self._rows, self.work, Evaluation()
        differs = []
        for column in (rows.target, rows.first, rows.last, rows.change, rows.amount):
            now = IF(rows.last > 0, column, 0)
            then = work.column(column.frame, f"{column.label}, as built", built.value(now), column.kind)
            differs.append(ABS(now - then) > 1e-12 * ABS(then))
        changed = work.column(rows.number.frame, "Changed", IFERROR(1 * OR(*differs), 1), "count")
        return work.cell("The overrides are as built", SUM(changed.all).eq(0), "flag")


def _bounds(totals: Totals, bound: Cell) -> Value:
    cells = totals.analysis[bound].reshape(1, -1, 1, 1)
    return select(np.isnan(cells), from_scalars(["no limit"]), Value(cells))
