"""A spreadsheet's one sheet of history as a grid."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hindsheet.errors import InputError
from hindsheet.reading import limits
from hindsheet.reading.tables.header import HEAD_ROWS, Grid, has_table
from hindsheet.reading.tables.table import Cell, Column, encode
from hindsheet.reading.words import listed


def read_workbook(path: Path, sheet: str | None, notes: list[str]) -> Grid:
    with _opened(path) as book:
        return _chosen_sheet(book, sheet, notes)


def visible_grids(path: Path) -> list[Grid]:
    with _opened(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [_grid(book, sheet.name) for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except BaseException as error:
        # A panic in the Rust parser arrives as a BaseException whose class cannot be imported.
        if isinstance(error, CalamineError | OverflowError) or type(error).__name__ == "PanicException":
            raise InputError(f"{path.name} is damaged or protected by a password ({error}).") from error
        raise


def check_extent(path: Path) -> None:
    """Refuse a sheet with a stray cell far from the rest: the parser would allocate all between them."""
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if re.search(r"worksheets/[^/]+\.xml$", name):
                    with archive.open(name) as member:
                        declared = re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', member.read(4096))
                    if not 0 < _extent(declared) <= limits.MAX_SHEET_CELLS:  # formats alone can stretch it
                        used = re.findall(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>', archive.read(name))
                        limits.check(_extent(used), limits.MAX_SHEET_CELLS, "cells between a sheet's corners")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path.name} is damaged or protected by a password ({error}).") from error


def _extent(corners: list[tuple[bytes, bytes]]) -> int:
    letters = max({column for column, _ in corners}, key=lambda column: (len(column), column), default=b"")
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in corners), default=0)


def _chosen_sheet(book: CalamineWorkbook, wanted: str | None, notes: list[str]) -> Grid:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        candidates = [name for name in names if name.strip().casefold() == wanted.strip().casefold()][:1]
    if not candidates:
        problem = "No sheet is visible" if wanted is None else f"--sheet '{wanted}' is not a sheet"
        raise InputError(f"{problem}. The sheets are {listed(names, 20)}.")
    grids = {name: _grid(book, name) for name in candidates}
    tables = [name for name in candidates if len(candidates) == 1 or has_table(grids[name])]
    if len(tables) != 1:
        problem = "Several sheets hold dated numbers" if tables else "No sheet clearly holds dated numbers"
        raise InputError(f"{problem}: {listed(tables or candidates, 20)}. Name one with --sheet.")
    if len(names) > 1:
        notes.append(f"The sheet '{tables[0]}' was read.")
    return grids[tables[0]]


def _grid(book: CalamineWorkbook, name: str) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    head = [[_cell(cell) for cell in row] for row in sheet.to_python(nrows=HEAD_ROWS)]
    return Grid(head, partial(_columns, sheet), (sheet.start or (0, 0))[0] + 1)


def _columns(sheet: Any, start: int) -> list[Column]:
    rows = np.array(sheet.to_python(), object)[start:]
    encoded = [encode(cells.tolist()) for cells in rows.T]
    return [Column("", np.array([_cell(cell) for cell in cells], object), codes) for cells, codes in encoded]


def _cell(value: Any) -> Cell:
    if isinstance(value, float | str):
        return value
    if isinstance(value, date):
        return value.isoformat()[:10]
    return float(value) if type(value) is int else str(value)
