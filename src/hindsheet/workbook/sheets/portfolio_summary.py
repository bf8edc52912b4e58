"""Portfolio_Summary: where the portfolio lands, which series need a look, and how far to trust it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hindsheet.formula.expressions import Cell, Expr
from hindsheet.formula.functions import ABS, AND, IF, IFERROR, JOIN
from hindsheet.model.workings import where
from hindsheet.portfolio import exceptions
from hindsheet.portfolio.exceptions import Concern, far_from
from hindsheet.portfolio.figures import Portfolio
from hindsheet.workbook.live.plan import Plan
from hindsheet.workbook.sheets.answer import budget_word, with_range
from hindsheet.workbook.sheets.book import Book
from hindsheet.workbook.sheets.chart_data import ChartData
from hindsheet.workbook.sheets.data import text_width
from hindsheet.workbook.sheets.naming import one_line
from hindsheet.workbook.sheets.plan import NO_TOTAL, PlanSheet, titled
from hindsheet.workbook.sheets.plan_chart import plan_chart
from hindsheet.workbook.sheets.pooled import Accuracy
from hindsheet.workbook.sheets.portfolio import Listing, listing
from hindsheet.workbook.sheets.prose import paragraph, phrase, rounded
from hindsheet.workbook.sheets.snapshot import label_snapshot
from hindsheet.xlsx.page import Page
from hindsheet.xlsx.printing import keep_together

_MOST_LINES, _LARGEST_SERIES, _MOST_EXCEPTIONS, _CHART_ROWS = 16, 5, 20, 19
_LEAST_COLUMNS, _USUAL_WIDTH, _LEAST_ACROSS, _LONGEST_NAME = 7, 11, 104, 60


class PortfolioSummary:
    def __init__(self, book: Book) -> None:
        self._book, self._plan = book, book.wiring.plan
        self.facts = Portfolio(book.analysis)
        self.accuracy = Accuracy(book, self.facts)
        self.plan_sheet = None if self._plan is None else PlanSheet(book, self._plan)

    @cached_property
    def _main_line(self) -> int | None:
        """The total or, in a ledger, the bottom line."""
        sums = self._book.analysis.sums
        whole = [line for line, each in enumerate(sums.all, sums.series) if not each.key]
        return max(whole, key=lambda line: (len(sums.parts_of(line)[0]), line), default=None)

    @cached_property
    def headline(self) -> Cell | None:
        sums, book, plan, line = self._book.analysis.sums, self._book, self._plan, self._main_line
        if line is None or plan is None or self.plan_sheet is None:
            return None
        name, term = one_line(sums.names[line])[:_LONGEST_NAME], plan.terms.headline
        figure, *compared = self.plan_sheet.cells_of(line)
        assert figure is not None
        verb = "is forecast to average" if book.series.shape.is_averaged else "lands at"
        what = f"{term.label} {verb}" if plan.terms.year else f"the forecast for the {term.label.lower()} is"
        clauses: list[Expr] = []
        if plan.prior is not None:
            base, change, percent = compared[:3]
            assert base is not None and change is not None and percent is not None
            in_percent = JOIN(rounded(ABS(percent), IF(ABS(percent) < 9.95, 1, 0)), "%")
            by = IF(
                AND(base > 0, figure > 0), in_percent, book.said("The plan's change", change, signed=False)
            )
            label = plan.prior.label if plan.terms.year else plan.prior.label.lower()
            is_level = IFERROR(ABS(percent) < 0.05, change.eq(0))
            moved = JOIN(by, IF(change < 0, " below ", " above "))
            clauses.append(JOIN(IF(is_level, "level with ", moved), label))
        if plan.budget is not None and (variance := compared[-2]) is not None:
            by = book.said("The plan's variance", variance, signed=False)
            clauses.insert(0, JOIN(by, IF(variance < 0, " under ", " over "), self._budget_word))
        parts = [
            part for joint, each in zip((", ", " and "), clauses, strict=False) for part in (joint, each)
        ]
        words = JOIN(f"{name}: {what} ", self._with_its_range(plan, line, figure), *parts, ".")
        return book.sentence("The plan's headline", IFERROR(words, ""))

    def _with_its_range(self, plan: Plan, line: int, figure: Expr) -> Expr:
        """The range needs a fit of the sum, which is live only on Summary. Here it goes once it is stale."""
        book, label, totals = self._book, "The plan's headline figure", plan.totals
        if totals.closed < totals.origin:
            return book.said(label, figure)
        landing, snapshots = book.analysis.model.landing, book.audit.snapshots
        ends = totals.range_of_total(
            line - totals.sums.series, landing.range if plan.terms.year else landing.horizon_range
        )
        if not np.isfinite(ends).all():
            return book.said(label, figure)
        low, high = (
            book.word_work.cell(f"{label}: {name}, as built", end)
            for name, end in zip(("low", "high"), ends, strict=True)
        )
        total, words = with_range(book, label, figure, low, high)
        overrides = [] if book.wiring.overriding is None else [book.wiring.overriding.are_as_built]
        is_shown = AND(snapshots.are_current, snapshots.same_settings, *overrides, words.ne(""))
        return JOIN(total, where(is_shown, phrase(" ({})", words)))

    def page(self, charts: ChartData) -> Page:
        book, sums = self._book, self._book.analysis.sums
        sheet = self.plan_sheet
        widths = [max(22, text_width("", sums.names))]
        widths += [sheet.width_of(column) for column in sheet.bands[0].year] if sheet else []
        widths += [_USUAL_WIDTH] * (_LEAST_COLUMNS - len(widths))
        widths += [_LEAST_ACROSS - sum(widths)] * (sum(widths) < _LEAST_ACROSS)
        page = Page("Portfolio_Summary", portrait=True, widths=dict(enumerate(widths)))
        purpose = (
            f"{sums.series:,} series: where they are heading, and which need a look. Summary shows any one."
        )
        book.page(page, titled(book, "Portfolio summary"), purpose)
        row = 4 if self.plan_sheet is None else self._lines(page, self.plan_sheet, 4)
        if self._plan is not None and self._main_line is not None:
            chart = plan_chart(book, self._plan, self._main_line, charts)
            page.charts.append((chart, page.at(row - 1, 0), _CHART_ROWS, len(widths)))
            row += _CHART_ROWS
        row = self._exceptions(page, row)
        self.accuracy.lay_out(page, row)
        keep_together(page, row)
        return page

    @property
    def _budget_word(self) -> str:
        assert self._plan is not None
        return budget_word(self._book) + self._plan.budget_until

    def _lines(self, page: Page, sheet: PlanSheet, row: int) -> int:
        book, sums = self._book, self._book.analysis.sums
        if self.headline is not None:
            page.put(Cell("", self.headline, "text"), row, 0, "headline", span=len(page.widths))
            page.heights[row] = 40
            row += 1
        lines = self._lines_shown(sheet)
        for at, column in enumerate([sheet.bands[0].name, *sheet.bands[0].year]):
            page.write(row, at, column.label, "header", column.kind)
        page.heights[row] = 30
        for line in lines:
            row += 1
            role = sheet.band_of(line).role
            page.write(row, 0, sums.names[line], role)
            for at, (figure, column) in enumerate(
                zip(sheet.cells_of(line), sheet.bands[0].year, strict=True), 1
            ):
                page.write(row, at, figure, role, column.kind)
        note = f"Plan has all {len(sums.names):,} lines, {book.noun} by {book.noun}."
        if len(lines) < len(sums.names):
            note = f"These are the main lines. {note}"
        if not sums.all and sums.likeness.can_add:
            note = f"{NO_TOTAL} {note}"
        paragraph(page, row + 1, range(len(page.widths)), note, role="note")
        return row + 3

    def _lines_shown(self, sheet: PlanSheet) -> list[int]:
        """All that fit; or else the largest sums, with the coarsest groups or the largest series."""
        sums, plan = self._book.analysis.sums, sheet.plan
        if len(sums.names) <= _MOST_LINES:
            return sums.order
        by_key: dict[str, list[int]] = {}
        for line, each in enumerate(sums.all, sums.series):
            by_key.setdefault(each.key, []).append(line)
        whole = sorted(by_key.pop("", []), key=lambda line: -len(sums.parts_of(line)[0]))[:_MOST_LINES]
        shown = [line for line in sums.order if line in whole]
        if len(whole) > 1:
            return shown
        detail = min(by_key.values(), key=len, default=list(range(sums.series)))
        if len(detail) < _MOST_LINES:
            return shown + [line for line in sums.order if line in detail]
        sizes = np.nan_to_num(np.abs(plan.values(plan.headline)[detail, 0]))
        return shown + [detail[at] for at in np.argsort(-sizes, kind="stable")[:_LARGEST_SERIES]]

    def _concerns(self) -> Iterator[Concern]:
        book, plan, analysis = self._book, self._plan, self._book.analysis
        if plan is not None:
            count = analysis.sums.series
            year, budgeted = (plan.values(each)[:count, 0] for each in (plan.headline, plan.budgeted))
            if plan.budget is not None:
                budget = np.where(plan.has_budget[:count], plan.values(plan.budget)[:count, 0], np.nan)
                yield far_from(budgeted, budget, exceptions.FROM_BUDGET, ("over", "under"), self._budget_word)
            if plan.prior is not None:
                name = plan.prior.label if plan.terms.year else "the year before"
                share = np.where(
                    plan.has_budget[:count], exceptions.FROM_LAST_YEAR_IF_BUDGETED, exceptions.FROM_LAST_YEAR
                )
                yield far_from(year, plan.values(plan.prior)[:count, 0], share, ("above", "below"), name)
        if book.memory.before is not None:
            history = book.history
            before = book.memory.before.forecast.on(
                history.names, history.calendar, analysis.shape.calendar_rows
            )
            yield exceptions.since_last_cycle(analysis, before)
        yield from exceptions.just_found(analysis)
        yield from exceptions.gone_quiet(analysis)

    def _exceptions(self, page: Page, row: int) -> int:
        book = self._book
        page.write(row, 0, "Where to look first", "section")
        label_snapshot(book, page, row + 1)
        found = exceptions.ranked(list(self._concerns()), _MOST_EXCEPTIONS)
        names = [book.history.names[each.series] for each in found] or ["None"]
        columns: Listing = [
            ("Series", np.array(names, object), "text"),
            (book.labelled("At stake"), np.array([each.at_stake for each in found] or [np.nan]), "amount"),
            ("Why", np.array([each.why for each in found] or ["No series stands out"], object), "text"),
        ]
        listing(book, page, "Exceptions_Table", columns, row + 2, filtered=False)
        # The reasons run on over these empty cells.
        for below in range(row + 2, row + 3 + len(names)):
            for at in range(len(columns), len(page.widths)):
                page.write(below, at, None, "header" if below == row + 2 else "body")
        row += 3 + len(names)
        note = (
            f"Series that are over {exceptions.FROM_BUDGET:.0%} from their budget, "
            f"{exceptions.FROM_LAST_YEAR:.0%} from the year before "
            f"({exceptions.FROM_LAST_YEAR_IF_BUDGETED:.0%} if they have a budget) or "
            f"{exceptions.FROM_LAST_CYCLE:.0%} from the last forecast, that have just had a one-off or a "
            "step, or that have gone quiet. At stake is the amount of the first reason."
        )
        paragraph(page, row, range(len(page.widths)), note, role="note")
        return row + 2
