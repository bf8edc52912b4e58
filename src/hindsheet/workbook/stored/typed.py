"""The figures that a workbook holds, and the History that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hindsheet.errors import InputError
from hindsheet.formula.values import Array
from hindsheet.reading import Calendar, History, Subtotal, TieOut, limits
from hindsheet.workbook.stored.memory import Panel


@dataclass(frozen=True)
class Typed:
    actuals: Panel
    compared: dict[str, Panel]
    drivers: dict[str, Panel]
    keys: dict[str, list[str]] = field(default_factory=dict)

    def history(self, like: History) -> History:
        """`like` gives all but the figures, and a calendar with the same periods."""
        calendar, names = like.calendar, self.actuals.names
        if not (actuals := _extent(self.actuals, calendar)):
            raise InputError(f"{like.source} holds no actuals yet.")
        others = [each for panel in self.compared.values() if (each := _extent(panel, calendar))]
        first = min(each.start for each in (actuals, *others))
        calendar = calendar.shifted(first)

        def placed(panel: Panel) -> Array:
            periods = max(actuals.stop - first, _extent(panel, calendar).stop)
            _check_size(len(names), periods)
            return panel.on(names, calendar, periods)

        values = placed(self.actuals)
        return replace(
            like,
            calendar=calendar,
            names=names,
            values=values,
            tie_out=TieOut(float(np.nansum(values))),
            keys=self.keys,
            compared={name: placed(panel) for name, panel in self.compared.items()},
            drivers={name: placed(panel) for name, panel in self.drivers.items()},
        )


def spread_over(names: list[str], periods: Sequence[int], figures: Array, calendar: Calendar) -> Panel:
    """From a column of figures for each of these periods, which may be in any order."""
    first, last = min(periods, default=0), max(periods, default=-1)
    _check_size(len(names), last + 1 - first)
    values = np.full((len(names), last + 1 - first), np.nan)
    values[:, np.array(periods, int) - first] = figures
    return Panel(names, calendar.shifted(first).first_day, values)


def laid_over(under: Panel, over: Panel, calendar: Calendar, *, gaps_too: bool = False) -> Panel:
    """Both panels' series and periods. With `gaps_too`, `over` decides even where it has no figure."""
    names, first, (below, above) = _aligned(under, over, calendar)
    decides = np.isfinite(above)
    if gaps_too:
        start = over.start(calendar) - first
        decides[:, start : start + over.values.shape[1]] = True
    return Panel(names, calendar.shifted(first).first_day, np.where(decides, above, below))


def differs(was: Array, now: Array) -> Array:
    """By more than the rounding of a save."""
    return ~np.isclose(was, now, rtol=1e-12, atol=0, equal_nan=True)


def same_figures(one: Panel, other: Panel, calendar: Calendar) -> bool:
    return not differs(*_aligned(one, other, calendar)[2]).any()


def _aligned(one: Panel, other: Panel, calendar: Calendar) -> tuple[list[str], int, list[Array]]:
    names, panels = list(dict.fromkeys([*one.names, *other.names])), (one, other)
    first = min(panel.start(calendar) for panel in panels)
    periods = max(panel.start(calendar) + panel.values.shape[1] for panel in panels) - first
    _check_size(len(names), periods)
    return names, first, [panel.on(names, calendar.shifted(first), periods) for panel in panels]


NamedSubtotal = tuple[str, Mapping[str, int], str | None]
"""Its name, each part's name and sign, and the series that it follows."""


def by_name(history: History) -> list[NamedSubtotal]:
    names = history.names
    return [
        (each.name, {names[at]: sign for at, sign in each.parts.items()}, [None, *names][each.before])
        for each in history.subtotals
    ]


def by_position(subtotals: Sequence[NamedSubtotal], names: Sequence[str]) -> list[Subtotal]:
    """Without the parts that are no longer among the series."""
    rows = {name: row for row, name in enumerate(names)}
    found = []
    for name, parts, follows in subtotals:
        if name not in rows and (kept := {rows[part]: sign for part, sign in parts.items() if part in rows}):
            found.append(Subtotal(name, kept, 0 if follows is None else rows.get(follows, max(kept)) + 1))
    return found


def _extent(panel: Panel, calendar: Calendar) -> range:
    filled = np.flatnonzero(np.isfinite(panel.values).any(axis=0)) + panel.start(calendar)
    return range(int(filled[0]), int(filled[-1]) + 1) if len(filled) else range(0)


def _check_size(series: int, periods: int) -> None:
    limits.check(periods, limits.MAX_PERIODS, "periods")
    limits.check(series * periods, limits.MAX_SERIES_PERIODS, "series times periods")
