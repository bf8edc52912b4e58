"""How a table is laid out: which columns are its dates, keys and values."""

import re
from dataclasses import dataclass

from hindsheet.errors import InputError
from hindsheet.reading import words
from hindsheet.reading.options import ReadOptions
from hindsheet.reading.periods.dates import Dates, find_dates
from hindsheet.reading.tables.across import melt
from hindsheet.reading.tables.drivers import suggest_drivers
from hindsheet.reading.tables.keys import find_shape
from hindsheet.reading.tables.roles import (
    Kind,
    Values,
    choose_values,
    is_identifier,
    kind_of_column,
    may_be_id,
    number_cells,
)
from hindsheet.reading.tables.rows import fill_dates, fill_outline, find_headings, section_column
from hindsheet.reading.tables.table import Column, Mask, Table


@dataclass(frozen=True)
class Layout:
    table: Table
    dates: Dates
    values: Values
    value_name: str
    labels: list[Column]
    scenario: Column | None
    """A column that marks each row as Actual or as Budget, Forecast and the like."""
    headings: Mask
    own_keys: list[Column]
    """The columns that tell the file's rows apart, for the dated rows only."""
    keys: list[Column]
    """The same, or the ones that the user chose instead."""
    transactions: bool
    drivers: list[Column]


def is_plan(text: str) -> bool:
    return words.PLAN.within(text) and not words.COMPARISON.within(text) and len(text.split()) <= 3


def is_actual(text: str) -> bool:
    said = words.ACTUAL.within(text) or words.MEASURE.match(text)
    return said and not (words.PLAN.within(text) or words.COMPARISON.within(text))


def find_layout(table: Table, options: ReadOptions, notes: list[str]) -> Layout:
    if not len(table.lines):
        raise InputError("The file has a header but no rows.")
    if table.headers:
        table = melt(table, options, notes)
    dates = find_dates(table, options, notes)
    series = [table.find(name, "--series") for name in dict.fromkeys(options.series)]
    drivers = list(dict.fromkeys(table.find(name, "--driver") for name in options.driver))
    labels, numeric = ([c for c in part if c not in drivers] for part in _sort_columns(table, dates, series))
    scenario = next((column for column in labels if column not in series and _marks_scenarios(column)), None)
    named = _named_values(table, options, scenario, [*dict.fromkeys([*dates.columns, *series]), *drivers])
    spoken_for = (scenario, *named.actual, *named.compared)
    labels = [column for column in labels if column not in spoken_for]
    numeric = [column for column in numeric if column not in spoken_for]

    dates = fill_dates(table, dates, labels, notes)
    headings = find_headings(dates)
    labels = _filled(table, dates, labels, notes)
    if headings.any():
        labels.insert(0, section_column(dates.columns[-1], headings))
    dated = Table([*labels, *numeric], table.lines).take(dates.codes >= 0)
    dated_labels, numeric = dated.columns[: len(labels)], dated.columns[len(labels) :]
    spare = [column for column in numeric[:8] if may_be_id(column)]
    if len(spare) == len(numeric) and not named.actual:
        spare = spare[:-1]  # one of them has to be the value
    chosen = [dated.find(column.name, "--series") for column in series]
    shape = find_shape(dated_labels, spare, chosen, dates, scenario, notes)

    free = [column for column in numeric if column.name not in {key.name for key in shape.own_keys}]
    found = choose_values(free, named, bool(shape.keys or shape.transactions or scenario), notes)
    whole = {column.name: column for column in table.columns}
    values = Values(*([whole[column.name] for column in part] for part in found))
    value_name = _value_name(table, values, labels, shape.keys)
    layout = Layout(table, dates, values, value_name, labels, scenario, headings, *shape, drivers)
    _describe(layout, notes)
    return layout


def _sort_columns(table: Table, dates: Dates, series: list[Column]) -> tuple[list[Column], list[Column]]:
    """The columns of labels and the columns of amounts."""
    dated = dates.codes >= 0
    repeat, everywhere = int(dated.sum()) > len(dates.spacing.days), bool(dated.all())
    labels: list[Column] = []
    numeric: list[Column] = []
    apart = False  # past an empty column, a few cells are workings beside the table
    for column in table.columns[: -1 if table.origins else None]:
        if column in series:
            labels.append(column)
        elif column not in dates.related and not (repeat and _tells_the_time(column)):
            part = column if everywhere else column.take(dated)
            kind = kind_of_column(part)
            if kind is Kind.EMPTY:
                apart |= column.nameless and bool(numeric)
            elif kind is Kind.TEXT or table.origins or is_identifier(part, repeat):
                labels.append(column)
            elif not apart or 4 * number_cells(part).sum() > len(part.codes):
                numeric.append(column)
    return labels, numeric


def _tells_the_time(column: Column) -> bool:
    """Hours of the day are neither series nor amounts: their rows are summed into days."""
    pattern = r"\d\d?(:\d\d.*)?|" if words.CLOCK.match(column.name) else r"\d\d?:\d\d.*|"
    return all(re.fullmatch(pattern, text) for text in column.sample.labels.texts)


def _marks_scenarios(column: Column) -> bool:
    if len(column.sample.labels.texts) > 8 or not any(map(is_actual, column.sample.labels.texts)):
        return False
    texts = [text for text in column.labels.texts if text and not words.TOTAL.match(text)]
    actuals = {words.plain(text) for text in texts if is_actual(text)}
    known = all(
        is_actual(text) or is_plan(text) or words.COMPARISON.within(text) or text == "%" for text in texts
    )
    return known and len(actuals) == 1 and not all(map(is_actual, texts))


def _named_values(table: Table, options: ReadOptions, scenario: Column | None, taken: list[Column]) -> Values:
    scenarios = {words.plain(text) for text in scenario.labels.texts} if scenario else set()
    actual = table.columns[-1:] if table.origins else []
    if options.value is not None:
        actual = [table.find(options.value, "--value")]
    compared = [
        table.find(name, "--compare") for name in options.compare if words.plain(name) not in scenarios
    ]
    every = [*actual, *dict.fromkeys(compared), *taken]
    if twice := [column.name for column in every if every.count(column) > 1]:
        raise InputError(
            f"Column '{twice[0]}' can be only one of --date, --value, --series, --compare and --driver."
        )
    return Values(actual, list(dict.fromkeys(compared)))


def _filled(table: Table, dates: Dates, labels: list[Column], notes: list[str]) -> list[Column]:
    """The labels with their outline filled in, which only happens left of the innermost label or the date."""
    if table.origins or int((dates.codes >= 0).sum()) == len(dates.spacing.days):
        return labels
    ordered = [column for column in table.columns if column in labels or column is dates.columns[-1]]
    outer = [column for column in ordered[:-1] if column in labels]
    inner = labels[len(outer) :]
    if not any("" in column.sample.labels.texts for column in outer):
        return labels
    codes = [dates.codes, *(column.labels.codes for column in inner)]
    return fill_outline(outer, codes, dates.codes >= 0, notes) + inner


def _value_name(table: Table, values: Values, labels: list[Column], keys: list[Column]) -> str:
    if table.origins:
        only_row = labels[0].labels.texts if labels and not keys else []
        return only_row[0] if len(only_row) == 1 and only_row[0] else "Value"
    return values.actual[0].name if len(values.actual) == 1 and not values.actual[0].nameless else "Value"


def _describe(layout: Layout, notes: list[str]) -> None:
    table, actual = layout.table, [column.name for column in layout.values.actual]
    keys = [key.name for key in layout.keys]
    if not table.origins:
        notes.append(
            f"The values are from {words.listed(actual)}." + " Each is a series." * (len(actual) > 1)
        )
    if keys:
        notes.append(f"The series are named by {words.listed(keys)}.")
    elif layout.transactions and layout.labels:
        notes.append("The rows are transactions, summed into one series; --series splits them by a column.")
    read = [*layout.dates.columns, *layout.values.compared, *layout.drivers, *filter(None, [layout.scenario])]
    used = {*actual, *keys, *(column.name for column in read)}
    unused = [
        c.name
        for c in table.columns
        if c.name not in used and (not c.nameless or kind_of_column(c) is not Kind.EMPTY)
    ]
    if unused:
        notes.append(f"Not used: {words.listed(unused, 12)}.")
    if layout.drivers:
        notes.append(f"The drivers are {words.listed([column.name for column in layout.drivers])}.")
    if not layout.transactions and not table.origins:
        notes.extend(suggest_drivers([column for column in table.columns if column.name in unused[:50]]))
