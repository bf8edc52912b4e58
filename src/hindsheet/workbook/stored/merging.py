"""Lays a new export over the workbook's figures."""

from dataclasses import replace

import numpy as np

from hindsheet.errors import InputError
from hindsheet.formula.values import Array
from hindsheet.portfolio.sums import is_total_name
from hindsheet.reading import Calendar, History, ReadOptions, TieOut
from hindsheet.reading.words import counted, listed
from hindsheet.workbook.stored.belonging import (
    refuse_other_figures,
    refuse_other_periods,
    refuse_other_series,
)
from hindsheet.workbook.stored.memory import Panel, panel_of
from hindsheet.workbook.stored.typed import NamedSubtotal, Typed, by_name, by_position, differs, laid_over


def merged(
    book: History, export: History, options: ReadOptions, *, restated: bool
) -> tuple[History, History]:
    """The workbook's new history, and the export as it was taken in. The export has the last word."""
    refuse_other_periods(book, export)
    export, subtotals = _with_the_same_subtotals(book, _with_the_same_names(book, export))
    refuse_other_series(book, export)
    calendar, notes = book.calendar, list(export.notes)
    theirs, ours = _by_date(export, export.values, calendar), panel_of(book)
    if not restated:
        refuse_other_figures(book, export, theirs)
    actuals = laid_over(ours, theirs, calendar)
    if options.gaps != "missing":
        actuals = _with_absent_as_zero(actuals, book, theirs, notes)

    def further(kept: dict[str, Array], new: dict[str, Array]) -> dict[str, Panel]:
        panels = {name: panel_of(book, values) for name, values in kept.items()}
        for name, values in new.items():
            panel = _by_date(export, values, calendar)
            panels[name] = laid_over(panels[name], panel, calendar) if name in panels else panel
        return panels

    added = np.flatnonzero(ours.rows_of(export.names) < 0).tolist()
    keys = {
        key: [*words, *(export.keys.get(key, export.names)[at] for at in added)]
        for key, words in book.keys.items()
    }
    typed = Typed(
        actuals, further(book.compared, export.compared), further(book.drivers, export.drivers), keys
    )
    summable = book.summable or (len(book.names) == 1 and export.summable)
    like = replace(
        book, source=export.source, summable=summable, subtotals=by_position(subtotals, actuals.names)
    )
    history = typed.history(like)
    left_out = export.tie_out.left_out
    total = history.tie_out.source_total + export.tie_out.source_total - float(np.nansum(export.values))
    notes += _on_what_moved(book, history, [export.names[at] for at in added])
    history = replace(history, tie_out=TieOut(total, left_out), notes=[*book.notes, *notes])
    return history, export


def _by_date(export: History, values: Array, calendar: Calendar) -> Panel:
    """On the workbook's periods, which may skip weekends where the export's do not, or the reverse."""
    days = export.calendar.days_at(np.arange(values.shape[1]))
    periods = calendar.positions(days)
    exists = calendar.days_at(periods) == days
    if np.nan_to_num(values[:, ~exists]).any():
        raise InputError(
            f"{export.source} has figures for {export.calendar.label(int(np.argmin(exists)))}, which is not "
            f"one of the workbook's periods, such as {calendar.label(0)}."
        )
    placed = np.full((len(values), periods[-1] + 1 - periods[0]), np.nan)
    placed[:, periods[exists] - periods[0]] = values[:, exists]
    return Panel(export.names, calendar.shifted(int(periods[0])).first_day, placed)


def _with_the_same_names(book: History, export: History) -> History:
    """A series is known by its keys, as an export of few series may name them more briefly."""
    shared = [key for key in book.keys if key in export.keys]
    if not shared and len(book.names) == len(export.names) == 1:
        return replace(export, names=book.names)

    def identities(history: History) -> list[tuple[str, ...]]:
        columns = (
            [history.keys[key] for key in shared] if len(shared) == len(book.keys) > 0 else [history.names]
        )
        return list(zip(*columns, strict=True))

    ours = dict(zip(identities(book), book.names, strict=True))
    loosely = {tuple(word.strip().casefold() for word in key): name for key, name in ours.items()}
    names = [ours.get(key) for key in identities(export)]
    taken = set(names)
    for at, key in enumerate(identities(export)):
        if names[at] is None:
            near = loosely.get(tuple(word.strip().casefold() for word in key))
            own = " / ".join(key) if len(export.names) == 1 else export.names[at]
            names[at] = own if near is None or near in taken else near
            taken.add(names[at])
    return replace(export, names=[name or "" for name in names])


def _with_the_same_subtotals(book: History, export: History) -> tuple[History, list[NamedSubtotal]]:
    """A few periods cannot prove which rows are sums of others, so the workbook's word stands."""
    subtotals = {name: (name, dict(parts), follows) for name, parts, follows in by_name(book)}
    known, rows = set(book.names), dict(zip(export.names, export.values, strict=True))
    left_out = dict(export.tie_out.left_out)

    def total(parts: dict[str, int]) -> Array:
        signed = [sign * rows[part] for part, sign in parts.items() if part in rows]
        return np.asarray(np.nansum([np.zeros(export.values.shape[1]), *signed], axis=0))

    for name, parts, follows in by_name(export):
        if name in known:
            rows[name] = total(dict(parts))
            left_out["subtotals"] = left_out.get("subtotals", 0) - float(rows[name].sum())
        elif name not in subtotals or not known.issuperset(parts):
            subtotals[name] = (name, dict(parts), follows)
    sums = [name for name in rows if name not in known and (name in subtotals or is_total_name(name))]
    new = [name for name in rows if name not in known and name not in sums]
    for name in sums:
        row = rows.pop(name)
        left_out["subtotals"] = left_out.get("subtotals", 0) + float(np.nansum(row))
        parts = subtotals[name][1] if name in subtotals else {}
        for extra in ({}, *({part: sign} for part in new for sign in (1, -1)), dict.fromkeys(new, 1)):
            if np.allclose(np.nan_to_num(row), total(parts | extra), rtol=1e-6):
                parts |= extra
                break
    if list(rows) == export.names:
        return export, list(subtotals.values())
    if not rows:
        raise InputError(f"{export.source} holds only totals, and none of the workbook's series.")
    names, calendar = list(rows), export.calendar

    def reordered(columns: dict[str, Array]) -> dict[str, Array]:
        return {
            name: panel_of(export, each).on(names, calendar, each.shape[1]) for name, each in columns.items()
        }

    positions = panel_of(export).rows_of(names).tolist()
    export = replace(
        export,
        names=names,
        values=np.array(list(rows.values())),
        keys={
            key: [words[at] if at >= 0 else name for at, name in zip(positions, names, strict=True)]
            for key, words in export.keys.items()
        },
        compared=reordered(export.compared),
        drivers=reordered(export.drivers),
        tie_out=TieOut(export.tie_out.source_total, left_out),
        subtotals=[],
    )
    return export, list(subtotals.values())


def _with_absent_as_zero(actuals: Panel, book: History, export: Panel, notes: list[str]) -> Panel:
    """A list of sales has no row for what did not sell, and a short export cannot tell that from a gap."""
    calendar, values, periods = book.calendar, actuals.values.copy(), book.values.shape[1]
    after = values[:, periods - actuals.start(calendar) :]
    new, is_covered = after[: len(book.names)], np.isfinite(after).any(axis=0)
    is_zero = book.values == 0
    # An export of the whole history has shown the reader enough, and a series that it lacks has ended.
    is_sparse = (is_zero.sum(axis=1) > 1) & (export.start(calendar) > 0)
    absent = (book.absent_is_zero | is_sparse)[:, None] & is_covered
    if book.absent_is_zero and _longest_run(~is_covered) <= _longest_run(is_zero.all(axis=0)):
        absent[:] = True
    if calendar.frequency == "daily" and periods >= 4 * (week := calendar.season):
        shut = np.nan_to_num(book.values[:, -4 * week :]).reshape(len(new), 4, week)
        is_shut = ~shut.any(axis=1) & is_zero[:, -week:]
        absent |= is_shut[:, np.arange(new.shape[1]) % week]
    absent &= np.isnan(new) & np.isfinite(book.values[:, -1:])
    if absent.any():
        new[absent] = 0
        notes.append(f"{counted(int(absent.sum()), 'new period')} without a row counted as zero, as before.")
    return replace(actuals, values=values)


def _longest_run(flags: Array | np.bool_) -> int:
    return int(np.diff(np.flatnonzero(~np.pad(flags, 1))).max()) - 1


def _on_what_moved(book: History, history: History, added: list[str]) -> list[str]:
    calendar, periods = book.calendar, book.values.shape[1]
    now = panel_of(history).on(book.names, calendar, periods)
    notes = [f"Added {len(added):,} new series: {listed(added)}."] * bool(added)
    if restated := int((differs(book.values, now) & np.isfinite(book.values)).sum()):
        notes.append(f"The export restated {counted(restated, 'actual')} of the workbook. See Changes.")
    offset = int(history.calendar.positions(np.array([calendar.first_day]))[0])
    empty = np.flatnonzero(np.isnan(history.values[:, offset + periods :]).all(axis=0))
    if len(empty):
        labels = [calendar.label(periods + int(at)) for at in empty[:20]]
        notes.append(f"Neither the workbook nor the export has an actual for {listed(labels)}.")
    return notes
