"""Columns of cells under a header. Work is done once per distinct cell and spread to the rows by numpy."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hindsheet.errors import InputError
from hindsheet.reading.words import listed, plain

Cell = str | float
Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

SAMPLE_ROWS = 400
_WORTH_PANDAS = 500_000
_INVISIBLE = re.compile("[\x00\u200b\u200e\u200f\ufeff]")


def text_of(cell: Cell) -> str:
    """A cell as trimmed, single-spaced text; a whole number has no decimal point."""
    if not isinstance(cell, str):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    if cell.startswith('="') and cell.endswith('"'):  # how exports keep Excel from dropping leading zeros
        cell = cell[2:-1]
    return " ".join(cell.split())


def encode(cells: Iterable[Any]) -> tuple[list[Any], Codes]:
    """The distinct cells in order of appearance, and each cell's place among them."""
    cells = list(cells)
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))


def _encode_array(cells: NDArray[Any]) -> tuple[list[Any], Codes]:
    distinct, codes = encode(cells.tolist()) if len(cells) < _WORTH_PANDAS else _factorize(cells)
    return [
        cell.decode(errors="replace") for cell in distinct
    ] if cells.dtype.kind == "S" else distinct, codes


def _factorize(cells: NDArray[Any]) -> tuple[list[Any], Codes]:
    import pandas as pd

    # Fixed-width text is hashed eight bytes at a time, so that only its distinct cells become strings.
    parts = cells.view(np.uint64).reshape(len(cells), -1).T if cells.dtype.kind == "S" else [cells]
    varying = [part for part in parts[1:] if part.any()]
    count, codes = combine([pd.factorize(part, size_hint=1024)[0] + 1 for part in (parts[0], *varying)])
    rows = np.empty(count, np.int64)
    rows[codes] = np.arange(len(codes))
    return cells[rows].tolist(), codes.astype(np.int32, copy=False)


def compact(codes: Codes) -> tuple[Codes, Codes]:
    """`np.unique` with its inverse, without the sort where the codes are small enough to count."""
    size = int(codes.max(initial=-1)) + 1
    if size > 8 * len(codes) + 1024:
        return np.unique(codes, return_inverse=True)
    present = np.zeros(size, bool)
    present[codes] = True
    used = np.flatnonzero(present)
    return used, codes if len(used) == size else (np.cumsum(present, dtype=np.int32) - 1)[codes]


def combine(columns: Sequence[Codes]) -> tuple[int, Codes]:
    """How many distinct rows the columns of codes hold, and a code for each row."""
    used, codes = compact(columns[0])
    for column in columns[1:]:
        used, codes = compact(codes.astype(np.int64) * (int(column.max(initial=0)) + 1) + column)
    return len(used), codes


def first_rows(codes: Codes, count: int) -> Codes:
    """The first row at which each code appears."""
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def fill_down(present: Mask) -> Codes:
    """For each row, the nearest row at or above it that is present (or else the first)."""
    return np.maximum.accumulate(np.where(present, np.arange(len(present)), 0))


class Labels(NamedTuple):
    """A column as text: its distinct texts, and each row's place among them."""

    texts: list[str]
    codes: Codes

    def where(self, test: Callable[[str], object]) -> Mask:
        by_text: Mask = np.array([bool(test(text)) for text in self.texts], bool)
        return by_text[self.codes]

    def matching(self, pattern: re.Pattern[str]) -> Mask:
        """`where` for a pattern in lower case, at the cost of one search where no text has it."""
        anywhere = pattern.search("\n".join(self.texts).lower())
        return self.where(lambda text: anywhere and pattern.search(text.lower()))

    def tolist(self) -> list[str]:
        return list(np.array(self.texts, object)[self.codes])

    def at(self, row: int) -> str:
        return self.texts[int(self.codes[row])]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: NDArray[Any]
    """Floats, fixed-width UTF-8, or objects that are text or floats. Not all need be distinct or in use."""
    codes: Codes
    """Each row's place in `cells`."""
    reread: Callable[[], "Column"] | None = None
    """Where a parser made numbers of text: the whole column as it was written."""

    @classmethod
    def of(cls, name: str, cells: Iterable[Cell]) -> "Column":
        distinct, codes = encode(cells)
        return cls(name, np.array(distinct, object), codes)

    @property
    def typed(self) -> bool:
        """Whether every cell is a number already."""
        return bool(self.cells.dtype.kind == "f")

    @property
    def nameless(self) -> bool:
        return re.fullmatch(r"Column \d+|Unnamed: \d+", self.name) is not None

    def take(self, rows: Codes | Mask | slice) -> "Column":
        return replace(self, codes=self.codes[rows])

    def text_at(self, row: int) -> str:
        """One cell, without turning the whole column into labels."""
        return self.take(slice(row, row + 1)).labels.at(0)

    def as_written(self) -> "Column":
        """The column with 007 and 7 kept apart."""
        if self.reread is None:
            return self
        written = self.reread()
        return Column(self.name, written.cells, written.codes[self.codes])

    def distinct(self) -> tuple[list[Cell], Codes]:
        """The distinct cells that the rows hold, and each row's place among them."""
        if len(self.cells) >= len(self.codes):
            return _encode_array(self.cells[self.codes])
        used, codes = compact(self.codes)
        cells, places = _encode_array(self.cells[used])
        return cells, codes if len(cells) == len(used) else places[codes]

    @cached_property
    def labels(self) -> Labels:
        cells, codes = self.distinct()
        texts, merged = encode(map(text_of, cells))
        return Labels(texts, codes if len(texts) == len(cells) else merged[codes])

    @cached_property
    def sample(self) -> "Column":
        """Rows from all through the column: enough to tell what kind it is."""
        if len(self.codes) <= SAMPLE_ROWS:
            return self
        # Golden-ratio steps never fall in with a repeating pattern of rows, as an even stride would.
        shares = np.sort(np.arange(SAMPLE_ROWS) * 0.6180339887 % 1)
        return self.take((shares * len(self.codes)).astype(np.int64))


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    lines: Codes
    """The row number that the user sees, for each row."""
    headers: list[list[str]] = field(default_factory=list)
    """Where periods run across: each header row as written, top first."""
    decimal: str | None = "."
    """The decimal mark to assume where the numbers do not show it; None where neither is likelier."""
    origins: Labels | None = None
    """Where the periods ran across: the column that each row's value, in the last column, came from."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, rows: Codes | Mask) -> "Table":
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])

    def find(self, name: str, flag: str) -> Column:
        """The column that a flag names: exactly, or else ignoring case, space and punctuation."""
        forms: list[Callable[[str], str]] = [str, lambda text: text_of(text).casefold(), plain]
        for form in forms:
            if found := [column for column in self.columns if form(column.name) == form(str(name))]:
                if len(found) > 1:
                    raise InputError(
                        f"{flag} '{name}' fits {listed([c.name for c in found])}. Spell it exactly."
                    )
                return found[0]
        raise InputError(f"{flag} '{name}' is not a column. The columns are {listed(self.names, 20)}.")

    def place(self, row: int, column: Column) -> str:
        return f"Row {self.lines[row]}, column '{self.origins.at(row) if self.origins else column.name}'"


def placeholder(position: int) -> str:
    """The name of a column that has none."""
    return f"Column {position + 1}"


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    taken: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in taken:
            taken[name] += 1
            unique = f"{name} ({taken[name]})"
        taken[unique] = 1
    return list(taken)
