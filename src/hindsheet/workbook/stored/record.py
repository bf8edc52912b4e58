"""What a workbook keeps about its own making, so that `build` can read it back.

Users hold files in this format. Change it only with a new version number and a migration.
"""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path

from hindsheet.workbook.sheets.book import Book

FORMAT_VERSION = 1
VERSION_NAME, RECORD_NAME = "Format_Version", "Build_Record"


def is_own_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive, archive.open("xl/workbook.xml") as part:
            return f'"{RECORD_NAME}"'.encode() in part.read(1_000_000)
    except Exception:  # Whatever is wrong with the file, the ordinary reader says it better.
        return False


def record_of(book: Book) -> str:
    """All that is not in a cell of its own. The settings are spelled as in a template file."""
    history, settings = book.history, book.settings
    fixed = (
        "methods",
        "metrics",
        "auto_metric",
        "horizon",
        "excel_ets",
        "effects",
        "unit",
        "title",
        "font",
        "colours",
    )
    record = {
        "calendar": history.calendar.to_text(),
        "value": history.value_name,
        "name": None if book.analysis.is_portfolio else history.names[0],
        "compared": list(history.compared),
        "keys": list(history.keys) if book.analysis.is_portfolio else [],
        "key_columns": len(book.history.shown_keys),
        "summable": history.summable,
        "settings": {
            key: value for key, value in asdict(settings).items() if key in fixed and value is not None
        },
    }
    return json.dumps(record, ensure_ascii=False)
