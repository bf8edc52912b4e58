"""Marks a table's array columns as Excel itself does, which XlsxWriter has no option for."""

import re
from collections.abc import Mapping, Sequence
from io import BytesIO
from zipfile import ZipFile

_TABLE_NAME = re.compile(rb'displayName="(\w+)"')
_COLUMN = b"<tableColumn "


def mark_array_columns(file: BytesIO, columns: Mapping[str, Sequence[int]]) -> None:
    """Rewrites the archive from its first table on. The large sheet parts come earlier, and stay."""
    if not columns:
        return
    with ZipFile(file, "a") as archive:
        start = next(at for at, part in enumerate(archive.filelist) if part.filename.startswith("xl/tables/"))
        tail = [(part, archive.read(part)) for part in archive.filelist[start:]]
        archive.start_dir = tail[0][0].header_offset
        for part, _ in tail:
            archive.filelist.remove(part)
            del archive.NameToInfo[part.filename]
        for part, content in tail:
            archive.writestr(
                part, _marked(content, columns) if part.filename.startswith("xl/tables/") else content
            )
    file.truncate()


def _marked(table: bytes, columns: Mapping[str, Sequence[int]]) -> bytes:
    head, *parts = table.split(_COLUMN)
    for position in columns.get(_TABLE_NAME.findall(head)[0].decode(), ()):
        parts[position] = parts[position].replace(
            b"<calculatedColumnFormula>", b'<calculatedColumnFormula array="1">'
        )
    return _COLUMN.join([head, *parts])
