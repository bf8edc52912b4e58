"""Compares each formula's stored value with what LibreOffice calculates from scratch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from hindsheet.xlsx.libreoffice import convert
from hindsheet.xlsx.saved import SavedBook, SavedCell
from hindsheet.xlsx.theme import UNITLESS_FORMATS

RELATIVE = 1e-9
ROUNDING = 1e-13
"""A figure that should be zero is left with rounding noise of about this share of what it was made from."""

_SIZE_NAME = "Largest_Actual"
_STORED_VALUE = re.compile(rb'(?: t="\w+")?([^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>))<v(?: ?/>|>[^<]*</v>)')
_POISON = rb"\1<v>-987654321</v>"


@dataclass(frozen=True)
class Difference:
    address: str
    stored: Any
    recalculated: Any

    def __str__(self) -> str:
        return f"{self.address}: stored {self.stored!r}, recalculated {self.recalculated!r}"


@dataclass(frozen=True)
class Verification:
    checked: int
    differences: list[Difference]


def recalculate(workbooks: Sequence[Path], folder: Path, timeout: float) -> list[Path]:
    """Stored values are overwritten with nonsense first, so that none can survive by being left alone."""
    with TemporaryDirectory(prefix="hindsheet-") as scratch:
        poisoned = [Path(scratch, f"{number}.xlsx") for number in range(len(workbooks))]
        for workbook, copy in zip(workbooks, poisoned, strict=True):
            poison(workbook, copy)
        return convert(poisoned, folder, timeout)


def poison(workbook: Path, copy: Path) -> None:
    with ZipFile(workbook) as original, ZipFile(copy, "w") as archive:
        for name in original.namelist():
            content = original.read(name)
            archive.writestr(name, _poisoned(content) if name.startswith("xl/worksheets/") else content)


def _poisoned(sheet: bytes) -> bytes:
    # Split first: trying the pattern at every byte of a large sheet of values would take minutes.
    return b"<c ".join(
        _STORED_VALUE.sub(_POISON, cell, 1) if b"<f" in cell else cell for cell in sheet.split(b"<c ")
    )


def verify_all(workbooks: Sequence[Path], timeout: float) -> list[Verification]:
    formulas = [formula_cells(workbook) for workbook in workbooks]
    with TemporaryDirectory(prefix="hindsheet-") as folder:
        fresh = recalculate(workbooks, Path(folder), timeout)
        return [compare(*each) for each in zip(workbooks, fresh, formulas, strict=True)]


def formula_cells(workbook: Path) -> list[SavedCell]:
    with SavedBook(workbook) as book:
        return [cell for sheet in book.sheets for row in book.rows(sheet) for cell in row if cell.is_formula]


def compare(workbook: Path, recalculated: Path, formulas: list[SavedCell]) -> Verification:
    differences, checked = [], 0
    with SavedBook(workbook) as before, SavedBook(recalculated) as after:
        size = _data_size(before)
        for cell in formulas:
            stored, fresh = (book.stored(cell.sheet, cell.row, cell.column) for book in (before, after))
            if stored.value is None and _awaits_excel(cell):
                continue
            checked += 1
            made_from = 1000 if stored.number_format in UNITLESS_FORMATS.values() else size
            if not agree(stored.value, fresh.value, ROUNDING * made_from):
                differences.append(Difference(cell.address, stored.value, fresh.value))
    return Verification(checked, differences)


def _data_size(book: SavedBook) -> float:
    if not book.has_name(_SIZE_NAME):
        return 1
    size = book.stored(*book.named_cell(_SIZE_NAME)[:3]).value
    return max(size, 1) if isinstance(size, int | float) else 1


def _awaits_excel(cell: SavedCell) -> bool:
    """Excel's own forecast, and its scores, are stored without a value on purpose."""
    return bool(re.search(r"FORECAST\.ETS|\[Excel_ETS\]", getattr(cell.value, "text", cell.value) or ""))


def agree(stored: Any, fresh: Any, noise: float) -> bool:
    if isinstance(stored, int | float) and isinstance(fresh, int | float):
        return abs(stored - fresh) <= RELATIVE * max(abs(stored), abs(fresh)) + noise
    return bool(("" if stored is None else stored) == ("" if fresh is None else fresh))
