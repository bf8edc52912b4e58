"""Reads a saved workbook's cells and defined names, whichever program saved it last."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from hindsheet.errors import HindsheetError, InputError
from hindsheet.formula.rendering import column_letters

_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


class SavedCell(NamedTuple):
    sheet: str
    row: int
    column: int
    value: Any
    """As typed: for a formula, its text."""
    is_formula: bool

    @property
    def address(self) -> str:
        return f"{self.sheet}!{column_letters(self.column)}{self.row + 1}"


def _unescaped(value: Any) -> Any:
    """openpyxl leaves a control character in the form that the file stores it in."""
    return _CONTROL.sub(lambda code: chr(int(code[1], 16)), value) if type(value) is str else value


class SavedBook:
    """Sheets are read only when asked for, and stored results only where there is a formula."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open = ExitStack()
        self._results: dict[str, list[Any]] = {}

    def __enter__(self) -> Self:
        self._open.enter_context(warnings.catch_warnings())
        # openpyxl warns of each feature that it would drop on saving, and nothing is saved here.
        warnings.filterwarnings("ignore", module="openpyxl")
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @property
    def sheets(self) -> list[str]:
        return [sheet.title for sheet in self._typed.worksheets]

    def has_name(self, name: str) -> bool:
        return name in self._typed.defined_names

    def named(self, name: str) -> Any:
        return self.result(self.named_cell(name))

    def named_cell(self, name: str) -> SavedCell:
        from openpyxl.utils import range_boundaries

        try:
            sheet, reference = next(self._typed.defined_names[name].destinations)
            column, row, *_ = range_boundaries(reference)
            return next(self.rows(sheet, row))[(column or 1) - 1]
        except (KeyError, ValueError, StopIteration, IndexError):
            raise InputError(f"The cell named {name} has been removed from {self._path.name}.") from None

    def rows(self, sheet: str, first: int | None = None) -> Iterator[list[SavedCell]]:
        """All of one length. `first` counts from 1."""
        if sheet not in self._typed:
            raise InputError(f"The sheet {sheet} has been renamed or removed from {self._path.name}.")
        with self._reading():
            for row, cells in enumerate(self._typed[sheet].iter_rows(min_row=first), (first or 1) - 1):
                yield [
                    SavedCell(sheet, row, at, _unescaped(cell.value), cell.data_type == "f")
                    for at, cell in enumerate(cells)
                ]

    def result(self, cell: SavedCell) -> Any:
        """What the cell shows. A formula with no stored result is refused rather than taken for empty."""
        if not cell.is_formula:
            return cell.value
        stored = self.stored(cell.sheet, cell.row, cell.column)
        if stored.value is None and stored.data_type != "str":
            raise InputError(
                f"{cell.address} is a formula with no stored result. Open the workbook and save it, or type "
                "the value."
            )
        return stored.value

    def stored(self, sheet: str, row: int, column: int) -> Any:
        """openpyxl's cell, with the stored result as its value. The sheet is read only as far as needed."""
        from openpyxl.cell.read_only import EMPTY_CELL

        with self._reading():
            if sheet not in self._results:
                self._results[sheet] = [self._shown[sheet].iter_rows(), []]
            unread, rows = self._results[sheet]
            while len(rows) <= row:
                rows.append(next(unread, ()))
        return rows[row][column] if column < len(rows[row]) else EMPTY_CELL

    @cached_property
    def _typed(self) -> Any:
        return self._load(results=False)

    @cached_property
    def _shown(self) -> Any:
        return self._load(results=True)

    def _load(self, *, results: bool) -> Any:
        from openpyxl import load_workbook

        with self._reading():
            file = self._open.enter_context(self._path.open("rb"))
            return load_workbook(file, read_only=True, data_only=results, keep_links=False)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (HindsheetError, MemoryError):
            raise
        except Exception as error:  # openpyxl raises whatever its zip and XML parsers do.
            raise InputError(f"{self._path.name} cannot be read as an xlsx workbook: {error}") from error
