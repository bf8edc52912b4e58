"""Recalculates a workbook with Gnumeric, which shares no code with LibreOffice or with this package."""

import re
import subprocess
import warnings
from xml.sax.saxutils import unescape
from zipfile import ZipFile

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries

from hindsheet.xlsx.saved import SavedBook
from hindsheet.xlsx.verification import compare, poison

TABLE_REFERENCE = re.compile(r"(\w+)\[(\[#This Row\],\[)?([\w ]+)\]\]?")
FORMULA = re.compile(r'(<c r="[A-Z]+(\d+)"[^>]*><f[^>]*>)([^<]*)')
ONE_CELL_INDEX = re.compile(r"(INDEX\((?:[\w']+!)?(\$?[A-Z]+\$)(\d+):\2)\3,")
ONE_ROW_INDEX = re.compile(r"INDEX\((?:[\w']+!)?\$[A-Z]+(\$?\d+):\$[A-Z]+\1,")


def differences_from_gnumeric(path, folder):
    return compare(SavedBook(path), SavedBook(recalculated_by_gnumeric(path, folder)))


def recalculated_by_gnumeric(path, folder):
    """The path of a recalculated copy, in which no stored value of the original can have survived."""
    poisoned, plain, fresh = (folder / f"{path.stem}-{step}.xlsx" for step in ("poisoned", "plain", "fresh"))
    poison(path, poisoned)
    columns = _table_columns(path)
    with ZipFile(poisoned) as original, ZipFile(plain, "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            if name.startswith("xl/worksheets/sheet"):
                content = FORMULA.sub(lambda f: f[1] + _translated(f[3], f[2], columns), content.decode())
            copy.writestr(name, content)
    subprocess.run(["ssconvert", "--recalc", plain, fresh], check=True, capture_output=True, timeout=600)
    return fresh


def _table_columns(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        workbook = openpyxl.load_workbook(path)
    columns = {}
    for sheet in workbook:
        for table in sheet.tables.values():
            left, top, _, bottom = range_boundaries(table.ref)
            for at, column in enumerate(table.tableColumns, left):
                columns[table.name, unescape(column.name)] = (
                    sheet.title,
                    get_column_letter(at),
                    top + 1,
                    bottom,
                )
    return columns


def _translated(formula, row, columns):
    """Gnumeric lacks table references and FORECAST.LINEAR. Its INDEX wants a row, and several cells."""

    def address(reference):
        if (reference[1], reference[3]) not in columns:
            return reference[0]
        sheet, letter, top, bottom = columns[reference[1], reference[3]]
        return (
            f"'{sheet}'!${letter}{row}" if reference[2] else f"'{sheet}'!${letter}${top}:${letter}${bottom}"
        )

    formula = TABLE_REFERENCE.sub(address, formula).replace("_xlfn.FORECAST.LINEAR", "FORECAST")
    formula = ONE_CELL_INDEX.sub(lambda index: f"{index[1]}{int(index[3]) + 1},", formula)
    return ONE_ROW_INDEX.sub(lambda index: index[0] + _first_row(index), formula)


def _first_row(index):
    """Nothing for an INDEX that already gives a row and a column."""
    depth = 0
    for character in re.sub(r'"[^"]*"|\[.*?\]', "", index.string[index.end() :]):
        depth += (character == "(") - (character == ")")
        if depth < 0 or (character == "," and depth == 0):
            return "1," if depth < 0 else ""
    raise ValueError(index.string)
