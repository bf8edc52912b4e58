"""Tells a series that was renamed on Data from two whose names were swapped, by their figures as built."""

from collections import defaultdict

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import Calendar
from hindsheet.workbook.stored.memory import Panel
from hindsheet.workbook.stored.typed import differs


def new_names_of(built: Panel, typed: Panel, calendar: Calendar) -> dict[str, str]:
    """Each name that has gone, with the new name that its figures now stand under."""
    now = typed.on(typed.names, calendar.shifted(built.start(calendar)), built.values.shape[1])
    rows, owners = built.rows_of(typed.names), defaultdict(list)
    is_same = ~differs(built.values[rows], now).any(axis=1) & (rows >= 0)
    unchanged, present = set(rows[is_same].tolist()), set(typed.names)
    for row, name in enumerate(built.names):
        if row not in unchanged and np.nan_to_num(built.values[row]).any():
            owners[_rounded(built.values[row])].append(name)
    new_names = {}
    for row in np.flatnonzero(~is_same).tolist():
        name, old = typed.names[row], owners.get(_rounded(now[row]), [])
        if old and rows[row] >= 0 and name not in old:
            raise InputError(
                f"On Data, '{name}' stands beside the figures of '{old[0]}'. Put the names back beside their "
                "own figures."
            )
        if len(old) == 1 and old[0] not in present and old[0] not in new_names:
            new_names[old[0]] = name
    return new_names


def _rounded(figures: np.ndarray) -> str:
    return " ".join(f"{figure:.10g}" for figure in figures.tolist())
