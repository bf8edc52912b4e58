"""What a workbook forecast before its next actuals came, with the decisions typed into it meanwhile."""

from dataclasses import replace

import numpy as np

from hindsheet import templates
from hindsheet.errors import InputError
from hindsheet.formula.expressions import Source
from hindsheet.portfolio.analysis import Analysis
from hindsheet.portfolio.batch import Progress, evaluate_all
from hindsheet.portfolio.judged import forecasts_in
from hindsheet.portfolio.sharing import override_series
from hindsheet.reading import History
from hindsheet.workbook.stored.memory import Cycle, Panel, basis_of, last_day_of, panel_of
from hindsheet.workbook.stored.read_back import Stored
from hindsheet.workbook.stored.typed import laid_over


def actuals_as_built(stored: Stored) -> Panel | None:
    """Only the latest were kept, and the workbook's own stand in for the rest."""
    if stored.built is None or stored.built.actuals is None:
        return None
    kept, calendar = stored.built.actuals, stored.history.calendar
    periods = max(kept.start(calendar), 0) if kept.is_cut else 0
    earlier = panel_of(stored.history).on(kept.names, calendar, periods)
    return laid_over(Panel(kept.names, calendar.first_day, earlier), kept, calendar)


def outgoing(stored: Stored, built: Cycle, as_built: Panel, progress: Progress) -> Cycle:
    typed, settings = stored.history, templates.combine(stored.settings)
    values = as_built.on(typed.names, typed.calendar, max(built.period(typed.calendar) + 1, 0))
    history, basis = replace(typed, values=values), basis_of(typed, settings, stored.adjustments)
    was = stored.basis or basis
    # Once new actuals are in the workbook, a changed setting or event may owe something to them.
    is_remade = basis[0] != was[0] and last_day_of(typed) <= built.made
    if np.isfinite(values).any():
        if is_remade or np.isnan(built.forecast.values).all():
            built = forecast_from(stored, history, progress) or built
        elif basis[1] != was[1] and (analysis := _analysis(stored, history, progress)):
            built = replace(built, forecast=_overridden(built.statistical, analysis))
    return replace(built, actuals=as_built)


def forecast_from(stored: Stored, history: History, progress: Progress) -> Cycle | None:
    analysis = _analysis(stored, history, progress)
    return None if analysis is None else Cycle.of(analysis)


def _analysis(stored: Stored, history: History, progress: Progress) -> Analysis | None:
    """None if the history is too short, as a blank workbook's may be."""
    try:
        return stored.analysis(history, templates.combine(stored.settings), progress)
    except InputError:
        return None


def _overridden(statistical: Panel, analysis: Analysis) -> Panel:
    """The overrides laid over forecasts that are already made, so that nothing is fitted again."""
    history, outlook, shape = analysis.history, analysis.model.outlook, analysis.shape
    known = analysis.values_for(analysis.model.series.given)
    wanted: list[Source | None] = [outlook.period, outlook.fit.floor, outlook.fit.ceiling]
    known |= evaluate_all(known, [source for source in wanted if source is not None])
    series, step = np.nonzero(np.isfinite(known[outlook.period]))
    period = known[outlook.period][series, step].astype(int) - 1
    figures = statistical.on(history.names, history.calendar, shape.calendar_rows)
    known[outlook.statistical] = np.full_like(known[outlook.period], np.nan)
    known[outlook.statistical][series, step] = figures[series, period]
    if not analysis.is_portfolio:
        final = evaluate_all(known, [outlook.forecast])[outlook.forecast]
    elif len(analysis.placed.overrides.target):
        final, _ = override_series(analysis.sums, analysis.placed.overrides, forecasts_in(known, outlook))
    else:
        return statistical
    figures[series, period] = np.where(np.isnan(figures[series, period]), np.nan, final[series, step])
    start = max(0, statistical.start(history.calendar))
    panel = panel_of(history, figures[:, : start + statistical.values.shape[1]])
    return panel.since(history.calendar, start)
