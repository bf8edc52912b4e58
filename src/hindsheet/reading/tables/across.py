"""Turn a table whose periods run across the columns into one with a row per period."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np

from hindsheet.errors import InputError
from hindsheet.reading import words
from hindsheet.reading.options import ReadOptions
from hindsheet.reading.tables.header import (
    BLANK,
    EITHER,
    NUMBER,
    PERIOD,
    TEXT,
    holds_periods,
    kind_of,
    split_scenario,
    spread_right,
)
from hindsheet.reading.tables.numbers import is_number
from hindsheet.reading.tables.roles import Kind, is_identifier, kind_of_column, may_be_id, number_cells
from hindsheet.reading.tables.rows import fill_outline, second_table, section_column
from hindsheet.reading.tables.table import Column, Labels, Mask, Table, combine, distinct_names


def melt(table: Table, options: ReadOptions, notes: list[str]) -> Table:
    """The label columns, a column for each header row, and last the values."""
    if options.value is not None:
        raise InputError(
            "--value does not apply: the periods run across the columns. --series names the rows."
        )
    if options.driver:
        raise InputError("--driver needs a row for each period, but here the periods run across the columns.")
    levels, spots = _levels(table)
    periods = [table.columns[at] for at in spots]
    filled = np.logical_or.reduce([number_cells(column) for column in periods])
    _refuse_misspelt(table, spots)
    _refuse_second_table(table, spots, filled)
    _refuse_repeats(levels)
    notes.append(f"The periods run across the columns, from '{periods[0].name}' to '{periods[-1].name}'.")
    labels = _row_labels(table, spots, filled, notes)

    rows = np.flatnonzero(filled)
    down, along = np.repeat(rows, len(spots)), np.tile(np.arange(len(spots), dtype=np.int32), len(rows))
    columns = [
        replace(column.take(down), name="Item" if column.nameless else column.name) for column in labels
    ]
    columns += [Column.of(name, texts).take(along) for name, texts in levels.items()]
    columns.append(_stacked([column.take(rows) for column in periods]))
    names = distinct_names(column.name for column in reversed(columns))[::-1]
    columns = [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
    origins = Labels([column.name for column in periods], along)
    return Table(columns, table.lines[down], [], table.decimal, origins)


def _row_labels(table: Table, spots: list[int], filled: Mask, notes: list[str]) -> list[Column]:
    """The columns that name the rows. Nameless ones among the periods hold only status marks."""
    left = table.columns[: spots[0]]
    right = [table.columns[at] for at in sorted(set(range(spots[0], len(table.columns))) - set(spots))]
    labels = [column for column in left if _is_label(column.take(filled))]
    labels += [c for c in right if not c.nameless and kind_of_column(c.take(filled)) is Kind.TEXT]
    unused = [
        c.name for c in left + right if c not in labels and kind_of_column(c.take(filled)) is Kind.NUMBERS
    ]
    if unused:
        notes.append(f"These columns are not periods and were not used: {words.listed(unused)}.")
    if not labels:
        return labels
    if empty := int((~filled & labels[0].labels.where(bool)).sum()):
        notes.append(f"Skipped as holding no numbers: {words.counted(empty, 'row')}.")
    labels = fill_outline(labels[:-1], [labels[-1].labels.codes], filled, notes) + labels[-1:]
    if combine([column.labels.codes[filled] for column in labels])[0] < filled.sum():
        # Rows that repeat, as Tea does under North and under South, are told apart by their headings.
        for column in left:
            if (headings := ~filled & column.labels.where(bool)).any():
                return [section_column(column, headings), *labels]
    return labels


def _refuse_repeats(levels: dict[str, list[str]]) -> None:
    counts = Counter(zip(*levels.values(), strict=True))
    if repeated := [heading[0] for heading, count in counts.items() if count > 1]:
        raise InputError(
            f"Several columns are headed {words.listed(repeated, 3)}. Add a header row that tells them "
            "apart, with years or with words such as Actual and Budget."
        )


def _levels(table: Table) -> tuple[dict[str, list[str]], list[int]]:
    """What each header row says over each column of a period, and which columns those are."""
    rows = [*table.headers]
    own = max((at for at, row in enumerate(rows) if holds_periods(row)), default=0)
    rows[own], scenarios = map(list, zip(*map(split_scenario, rows[own]), strict=True))
    if any(scenarios):
        rows.append([scenario or "Actual" for scenario in scenarios])
    beneath = [any(stack) for stack in zip(*rows[own:], strict=True)]
    periods = spread_right(rows[own]) if own < len(table.headers) - 1 else rows[own]
    spots = [at for at, text in enumerate(periods) if beneath[at] and kind_of(text) not in (BLANK, TEXT)]
    spots = [at for at in spots if not any(_is_summary(row[at]) for row in rows)]
    if not spots:
        raise InputError("No column under the header of periods holds numbers of its own.")
    texts = [periods[at] for at in spots]
    by_number = all(kind_of(text) == NUMBER for text in texts)
    levels = {"Month" if by_number else "Period": texts}
    for row in rows[:own] + rows[own + 1 :]:
        spread = spread_right([""] * spots[0] + row[spots[0] :])
        level = [spread[at] for at in spots]
        years = all(kind_of(text) in (PERIOD, EITHER) for text in level)
        if years or len(set(level)) > 1:
            levels[distinct_names([*levels, "Year" if years else "Heading"])[-1]] = level
    return levels, spots


def _is_summary(text: str) -> bool:
    return words.TOTAL.within(text) or words.STATISTIC.match(text)


def _refuse_misspelt(table: Table, spots: list[int]) -> None:
    for at in sorted(set(range(spots[0], spots[-1])) - set(spots)):
        column = table.columns[at]
        heading = " ".join(row[at] for row in table.headers).strip()
        summary = any(
            kind.within(heading) for kind in (words.TOTAL, words.STATISTIC, words.COMPARISON, words.RATE)
        )
        if (
            not summary
            and not re.match(r"[HS][12]\b|FY|Full|Year", heading)
            and kind_of_column(column) is Kind.NUMBERS
        ):
            raise InputError(
                f"Column '{column.name}' stands among the periods but is not one. Correct its header."
            )


def _refuse_second_table(table: Table, spots: list[int], filled: Mask) -> None:
    """Another header further down would put its numbers under the wrong periods."""
    corner, columns = table.columns[0], [table.columns[at] for at in spots[:3]]
    suspects = corner.labels.where(lambda text: text in ("", corner.name)) & filled
    if not columns[0].typed:
        suspects |= columns[0].labels.where(lambda text: not is_number(text) and kind_of(text) == PERIOD)
    for row in np.flatnonzero(suspects)[:50].tolist():
        texts = [column.text_at(row) for column in columns]
        if holds_periods(texts) and filled[row + 1 :].any():
            raise second_table(int(table.lines[row]))


def _is_label(column: Column) -> bool:
    """Text, or whole numbers such as ids and years."""
    kind = kind_of_column(column)
    if kind is not Kind.NUMBERS:
        return kind is Kind.TEXT
    summary = _is_summary(column.name) or words.STATISTIC.within(column.name)
    return is_identifier(column, periods_repeat=False) or (may_be_id(column) and not summary)


def _stacked(columns: list[Column]) -> Column:
    """The columns' cells, read row by row."""
    if all(column.typed for column in columns):
        numbers = np.column_stack([column.cells[column.codes] for column in columns]).ravel()
        return Column("Value", numbers, np.arange(len(numbers), dtype=np.int32))
    cells, codes = zip(*(column.distinct() for column in columns), strict=True)
    offsets = np.cumsum([0, *map(len, cells[:-1])])
    return Column("Value", np.array(list(chain(*cells)), object), (np.column_stack(codes) + offsets).ravel())
