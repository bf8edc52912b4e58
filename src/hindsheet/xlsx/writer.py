"""Writes described pages through XlsxWriter, each formula with its true value stored beside it."""

import warnings
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from tempfile import TemporaryDirectory
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError, FileSizeError

from hindsheet.errors import InputError, OutputError
from hindsheet.formula.evaluation import Evaluation
from hindsheet.formula.expressions import Cell, Column, Kind
from hindsheet.formula.rendering import Place, address, formulas
from hindsheet.xlsx import validations
from hindsheet.xlsx.array_columns import mark_array_columns
from hindsheet.xlsx.charts import ChartMaker
from hindsheet.xlsx.page import THIS_CELL, Entry, Highlight, Page, Role, Table
from hindsheet.xlsx.printing import POINTS_PER_PIXEL, ROW_POINTS, column_pixels, set_up_printing
from hindsheet.xlsx.theme import Theme

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
# A fixed date, so that the same input gives the same bytes.
_CREATED = datetime(2000, 1, 1)


class _StoredText(str):
    """Equals nothing, or XlsxWriter would store "" as no value at all and "#N/A" as an error."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return False


def write_book(
    pages: Sequence[Page],
    theme: Theme,
    evaluation: Evaluation,
    title: str,
    progress: Callable[[str, int, int], None],
) -> bytes:
    file = BytesIO()
    try:
        with TemporaryDirectory(prefix="hindsheet-") as scratch, warnings.catch_warnings():
            # XlsxWriter only warns, and leaves the object out.
            warnings.filterwarnings("error", module="xlsxwriter")
            book = xlsxwriter.Workbook(file, {"tmpdir": scratch})
            book.set_properties({"title": title, "created": _CREATED})
            writer = _Writer(book, theme, pages, evaluation)
            for done, page in enumerate(pages):
                progress("Writing sheets", done, len(pages))
                writer.write(page)
            progress("Saving", 0, 1)
            book.close()
    except (OSError, FileCreateError) as error:
        raise OutputError(f"Could not write to the temporary folder: {error}") from error
    except FileSizeError as error:
        raise InputError(
            "A sheet would pass the 2 GB that a plain xlsx file can hold. Split the input."
        ) from error
    mark_array_columns(file, writer.array_formulas)
    return file.getvalue()


def _accepted(status: int | None) -> None:
    if status:
        raise RuntimeError(f"XlsxWriter refused part of the workbook, with code {status}.")


class _Writer:
    def __init__(self, book: Any, theme: Theme, pages: Sequence[Page], evaluation: Evaluation) -> None:
        self._book, self._theme, self._evaluation = book, theme, evaluation
        self._places = {source: place for page in pages for source, place in page.places.items()}
        if len(self._places) != sum(len(page.places) for page in pages):
            raise ValueError("A cell or column has been given a home on two sheets.")
        self._charts = ChartMaker(book, theme, self._places, evaluation)
        self._format = cache(self._new_format)
        self.array_formulas: dict[str, list[int]] = {}

    def _new_format(self, role: Role, kind: Kind) -> Any:
        return self._book.add_format(self._theme.look(role, kind))

    def write(self, page: Page) -> None:
        sheet = self._book.add_worksheet(page.name)
        self._set_up(sheet, page)
        for table in page.tables:
            self._table(sheet, table)
        for entry in page.entries:
            self._entry(sheet, entry)
        for place, words, target in page.links:
            look = self._format("link", "text")
            _accepted(sheet.write_url(place.row, place.column, f"internal:{address(target)}", look, words))
        for highlight in page.highlights:
            self._highlight(sheet, highlight)
        for source, rule in page.validations:
            place, rows = self._places[source], source.frame.rows if isinstance(source, Column) else 1
            _accepted(sheet.data_validation(*_corners(place, rows, source.lanes), validations.options(rule)))
        cells = {source.name: (place, 1) for source, place in page.places.items() if isinstance(source, Cell)}
        for name, (place, rows) in (cells | page.names).items():
            if name:
                _accepted(self._book.define_name(name, f"={address(place, rows)}"))
        for chart, place, rows, columns in page.charts:
            width = sum(column_pixels(page.widths[place.column + at]) for at in range(columns))
            made = self._charts.make(chart, int(width) - 6, int(rows * ROW_POINTS / POINTS_PER_PIXEL) - 6)
            _accepted(sheet.insert_chart(place.row, place.column, made, {"description": chart.description}))

    def _set_up(self, sheet: Any, page: Page) -> None:
        sheet.hide_gridlines(2)
        # Excel would offer to convert an id such as 007 to a number.
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.set_tab_color(self._theme.tab_colour(page.group))
        sheet.freeze_panes(*page.frozen)
        for column, width in page.widths.items():
            sheet.set_column(column, column, width)
        for row, height in page.heights.items():
            sheet.set_row(row, height)
        set_up_printing(sheet, page)

    def _table(self, sheet: Any, table: Table) -> None:
        columns: list[dict[str, Any]] = [
            {"header": heading, "header_format": self._format("header", kind)}
            for heading, kind in zip(table.headings, table.kinds, strict=True)
        ]
        for position, column in enumerate(table.columns):
            if column.formula is not None:
                columns[position]["formula"] = formulas(column.formula, self._places, self._places[column])[0]
                if column.formula.needs_array_entry:
                    self.array_formulas.setdefault(table.name, []).append(position)
        options = {"name": table.name, "columns": columns, "style": None, "autofilter": table.filtered}
        _accepted(sheet.add_table(*_corners(table.place, table.rows + 1, len(columns)), options))

    def _entry(self, sheet: Any, entry: Entry) -> None:
        source, place = entry.source, entry.place
        look = self._format(entry.role, source.kind)
        if entry.span > 1:
            _accepted(sheet.merge_range(*_corners(place, 1, entry.span), "", look))
        cells = self._evaluation.value(source)
        for lane in range(source.lanes):
            values = cells.lane(lane)
            column = place.column + lane
            if source.formula is None:
                _write_constants(sheet, place.row, column, values, look)
                continue
            texts = formulas(source.formula, self._places, place, len(values), lane)
            stored = map(_stored, values) if entry.stored else [""] * len(values)
            is_array = source.formula.needs_array_entry
            for row, (text, value) in enumerate(zip(texts, stored, strict=True), place.row):
                if is_array:
                    _accepted(sheet.write_array_formula(row, column, row, column, text, look, value))
                else:
                    _accepted(sheet.write_formula(row, column, text, look, value))

    def _highlight(self, sheet: Any, highlight: Highlight) -> None:
        place = highlight.place
        this_cell = Place(place.sheet, place.row, place.column, relative=True)
        test = formulas(highlight.test, self._places | {THIS_CELL: this_cell}, place)[0]
        look = self._book.add_format(self._theme.mark(highlight.mark, highlight.kind))
        rule = {"type": "formula", "criteria": test, "format": look, "stop_if_true": True}
        _accepted(sheet.conditional_format(*_corners(place, highlight.rows, highlight.columns), rule))


def _corners(place: Place, rows: int, columns: int) -> tuple[int, int, int, int]:
    return place.row, place.column, place.row + rows - 1, place.column + columns - 1


def _stored(value: Any) -> Any:
    if type(value) is str:
        return _StoredText(value)
    return value if value == value else "#N/A"


def _write_constants(sheet: Any, top: int, column: int, values: list[Any], look: Any) -> None:
    """By type, since `write` would turn users' text into formulas and links."""
    writers = {float: sheet.write_number, str: sheet.write_string, bool: sheet.write_boolean}
    for row, value in enumerate(values, top):
        if value is not None and value != "":
            if status := writers[type(value)](row, column, value, look):
                _accepted(status)
        else:
            sheet.write_blank(row, column, None, look)
