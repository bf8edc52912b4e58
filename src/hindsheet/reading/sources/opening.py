"""Open whatever the user gave, and find the table in it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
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
    with _read_errors(path):
        return path.name, find_table(_grid(path, sheet, encoding, notes), notes)


def open_grids(path: Path) -> list[Grid]:
    """A text file's cells, or those of each visible sheet of a workbook."""
    with _read_errors(path):
        if _is_workbook(path):
            from hindsheet.reading.sources.workbook import visible_grids

            return visible_grids(path)
        return [_grid(path, None, None, [])]


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InputError(f"{path.name} mixes text encodings. Save it as CSV UTF-8 or xlsx.") from error


def _grid(path: Path, sheet: str | None, encoding: str | None, notes: list[str]) -> Grid:
    if _is_workbook(path):
        from hindsheet.reading.sources.workbook import read_workbook

        return read_workbook(path, sheet, notes)
    from hindsheet.reading.sources.delimited import read_delimited

    _refuse_sheet(sheet, "a text file")
    return read_delimited(path, encoding, notes)


def _is_workbook(path: Path) -> bool:
    """Refuses what is no file, or too large a one."""
    if "\0" in str(path) or not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"Cannot read {path}: it is not a file.")
    limits.check(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == _ZIP:
        from hindsheet.reading.sources.workbook import check_extent

        limits.check_xlsx(path)
        check_extent(path)
    return signature in (_ZIP, _OLD_EXCEL)


def _refuse_sheet(sheet: str | None, kind: str) -> None:
    if sheet is not None:
        raise InputError(f"--sheet is for workbooks, and this is {kind}.")
