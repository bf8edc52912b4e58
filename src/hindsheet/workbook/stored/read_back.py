"""Reads one of our own workbooks back: its actuals, its compared columns and its settings."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from hindsheet import templates
from hindsheet.errors import InputError
from hindsheet.formula.values import as_text
from hindsheet.model.inputs import DEFINED_NAMES
from hindsheet.model.workings import YES
from hindsheet.reading import History, ReadOptions, limits
from hindsheet.workbook.stored.figures import TypedFigures
from hindsheet.workbook.stored.record import FORMAT_VERSION, RECORD_NAME, VERSION_NAME
from hindsheet.xlsx.saved import SavedBook


@dataclass(frozen=True)
class Stored:
    history: History
    settings: templates.Layer
    selected: str


def read_back(path: Path, options: ReadOptions) -> Stored:
    limits.check_xlsx(path)
    with SavedBook(path) as book:
        version = book.named(VERSION_NAME)
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path.name} has workbook format {version}, and this hindsheet reads {FORMAT_VERSION}. "
                "Upgrade hindsheet."
            )
        try:
            record = json.loads(book.named(RECORD_NAME))
            history = TypedFigures(book, record).history(path.name)
            settings = _settings(book, record["settings"])
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError) as error:
            raise InputError(
                f"{path.name} was made by hindsheet, but the record at the foot of About has been changed."
            ) from error
        selected = as_text(book.named("Selected_Series")) if record["name"] is None else ""
    _refuse_reading_flags(options, history)
    return Stored(history, settings, selected)


def _refuse_reading_flags(options: ReadOptions, history: History) -> None:
    """Flags that agree with the workbook are harmless, so that one command can be used month after month."""
    kept = ReadOptions(
        value=history.value_name,
        series=tuple(history.keys),
        compare=tuple(history.compared),
        freq=history.calendar.frequency,
    )
    for field in fields(options):
        asked = getattr(options, field.name)
        if asked and asked != getattr(kept, field.name):
            raise InputError(
                f"--{field.name} applies to a source file, and this is a hindsheet workbook. Leave it out, "
                "or edit the workbook."
            )


def _settings(book: SavedBook, fixed: dict[str, Any]) -> templates.Layer:
    """A cell that was cleared goes back to its default."""
    live: dict[str, Any] = {}
    for key, name in DEFINED_NAMES.items():
        if key == "find_one_offs" and not book.has_name(name):
            continue
        table, _, inner = key.rpartition(".")
        if (value := book.named(name)) is not None:
            (live.setdefault(table, {}) if table else live)[inner] = value
    live["bias_adjustment"] = as_text(live.get("bias_adjustment")).casefold() == YES.casefold()
    live["find_one_offs"] = as_text(live.get("find_one_offs", YES)).casefold() == YES.casefold()
    return templates.checked(fixed | live, lambda key: f"In the workbook, {DEFINED_NAMES.get(key, key)}")
