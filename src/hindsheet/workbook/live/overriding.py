"""A portfolio's overrides: which reach the selected line, and whether any has changed since the build."""

from dataclasses import replace

from hindsheet.formula.evaluation import Evaluation
from hindsheet.formula.expressions import Cell, Expr
from hindsheet.formula.functions import ABS, AND, IF, IFERROR, OR, SUM
from hindsheet.model.given import CHANGES, PERCENT, Overrides
from hindsheet.model.workings import Workings
from hindsheet.workbook.live.lines import Lines


class Overriding:
    def __init__(self, rows: Overrides, lines: Lines) -> None:
        self.rows = rows
        self.work = work = Workings("Plan", "Which overrides reach the selected line")
        frame, sums = rows.number.frame, lines.sums
        work.column(frame, "Override", rows.number, "count")
        reaches = OR(rows.target.eq(0), lines.holds_selected(rows.target))
        last = work.column(
            frame, "Last period, if it reaches the selected", IF(reaches, rows.last, 0), "count"
        )
        self.of_selected = replace(rows, last=last)
        shared = AND(rows.target > sums.series, rows.change.ne(CHANGES.index(PERCENT) + 1))
        self.is_shared = work.column(frame, "Its amount is shared", IF(shared, 1, 0), "count")
        self.are_as_built = self._unchanged()

    def shares_with_selected(self, period: Expr) -> Expr:
        """Whether the selected series takes a share of some sum's override in the period."""
        rows = self.of_selected
        return SUM((rows.first.all <= period) * (rows.last.all >= period) * self.is_shared.all) > 0

    def _unchanged(self) -> Cell:
        rows, work, built = self.rows, self.work, Evaluation()
        differs = []
        for column in (rows.target, rows.first, rows.last, rows.change, rows.amount):
            now = IF(rows.last > 0, column, 0)
            then = work.column(column.frame, f"{column.label}, as built", built.value(now), column.kind)
            differs.append(ABS(now - then) > 1e-12 * ABS(then))
        changed = work.column(rows.number.frame, "Changed", IFERROR(1 * OR(*differs), 1), "count")
        return work.cell("The overrides are as built", SUM(changed.all).eq(0), "flag")
