"""Open whatever the user gave, and find the table in it."""

import os
import stat
from pathlib import Path

from hindsheet.errors import InputError
from hindsheet.reading import limits
from hindsheet.reading.tables.header import Grid, find_table
from hindsheet.reading.tables.table import Table

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def open_table(
    source: object, sheet: str | None, encoding: str | None, notes: list[str]
) -> tuple[str, Table]:
    """The source's name and its table. Libraries are slow to load, so each kind imports its own."""
    if not isinstance(source, str | os.PathLike):
        from hindsheet.reading.sources.frames import read_frame

        _refuse_sheet(sheet, "a DataFrame")
        return "DataFrame", read_frame(source)
    path = Path(source)
    try:
        return path.name, find_table(_grid(path, sheet, encoding, notes), notes)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f"{path.name} mixes text encodings. Save it as CSV UTF-8 or xlsx.") from error


def _grid(path: Path, sheet: str | None, encoding: str | None, notes: list[str]) -> Grid:
    if "\0" in str(path) or not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"Cannot read {path}: it is not a file.")
    limits.check(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature not in (_ZIP, _OLD_EXCEL):
        from hindsheet.reading.sources.delimited import read_delimited

        _refuse_sheet(sheet, "a text file")
        return read_delimited(path, encoding, notes)
    from hindsheet.reading.sources.workbook import check_extent, read_workbook

    if signature == _ZIP:
        limits.check_xlsx(path)
        check_extent(path)
    return read_workbook(path, sheet, notes)


def _refuse_sheet(sheet: str | None, kind: str) -> None:
    if sheet is not None:
        raise InputError(f"--sheet is for workbooks, and this is {kind}.")
