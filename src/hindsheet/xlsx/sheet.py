"""A worksheet that holds its cells as arrays, and hands them to XlsxWriter a band of rows at a time.

XlsxWriter still writes all the XML. This only skips what it does on the way in to each cell: keeping an
object for it until the end, and searching its formula for functions that need a prefix. That search also
rewrites such names inside quotes, where they are users' text.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from io import StringIO
from itertools import chain, repeat
from typing import Any

import numpy as np
from xlsxwriter import worksheet as stock

from hindsheet.formula.rendering import Template, column_letters
from hindsheet.formula.values import BLANK, LOGICAL, NUMBER, TEXT, Array, Value, spread

CELLS_PER_BAND = 25_000
_ROWS_PER_SPAN = 16
"""XlsxWriter sums up the columns in use for this many rows at a time."""


class _StoredText(str):
    """Equals nothing, or XlsxWriter would store "" as no value at all and "#N/A" as an error."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return False


@dataclass(frozen=True)
class Block:
    """The cells of one source. `words` holds what XlsxWriter is given for each of its texts."""

    top: int
    left: int
    look: Any
    number: Array
    tag: Array | None
    words: Array
    templates: Sequence[Template]
    """One for each lane, if they are formulas."""
    is_array: bool

    def cells(self, start: int, stop: int) -> Iterable[Any]:
        """Those rows of it, read row by row."""
        number = self.number[start:stop].ravel()
        tag = None if self.tag is None else self.tag[start:stop].ravel()
        if not self.templates:
            return self._constants(number, tag)
        texts = chain.from_iterable(zip(*(each.texts(start, stop) for each in self.templates), strict=True))
        fields = [texts, repeat(self.look), self._stored(number, tag)]
        if not self.is_array:
            return _made(stock.CellFormulaTuple, *fields)
        letters = [column_letters(self.left + lane) for lane in range(len(self.templates))]
        ranges = (f"{letter}{self.top + row + 1}" for row in range(start, stop) for letter in letters)
        return _made(stock.CellArrayFormulaTuple, *fields, ranges, repeat("static"))

    def _constants(self, number: Array, tag: Array | None) -> Iterable[Any]:
        if tag is None:
            return _made(stock.CellNumberTuple, number.tolist(), repeat(self.look))
        cells = self.words[tag]
        numeric = tag == NUMBER
        numbers = _made(stock.CellNumberTuple, number[numeric].tolist(), repeat(self.look))
        cells[numeric] = np.fromiter(numbers, object)
        for at in np.flatnonzero(tag == LOGICAL):
            cells[at] = stock.CellBooleanTuple(int(number[at]), self.look)
        listed: list[Any] = cells.tolist()
        return listed

    def _stored(self, number: Array, tag: Array | None) -> list[Any]:
        cells = number.astype(object)
        if tag is not None:
            cells[tag == LOGICAL] = (number[tag == LOGICAL] != 0).astype(object)
        cells[np.isnan(number)] = "#N/A"
        if tag is not None:
            worded = (tag >= TEXT) | (tag == BLANK)
            cells[worded] = self.words[tag[worded]]
        listed: list[Any] = cells.tolist()
        return listed


def _made(kind: Any, *fields: Iterable[Any]) -> Iterator[Any]:
    return map(partial(tuple.__new__, kind), zip(*fields, strict=False))


class Sheet(stock.Worksheet):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.size = 0
        self.band_texts: Iterator[str] = iter(())
        """Given before the workbook is closed: the text of each of `bands`, and then of later sheets'."""

    def add_table(self, *arguments: Any) -> Any:
        """Without the formulas of its cells, which XlsxWriter would write with 0 as their value."""
        self._write_formula: Callable[..., int] = lambda *_: 0
        try:
            return super().add_table(*arguments)
        finally:
            del self._write_formula

    def put(
        self, top: int, left: int, cells: Value, look: Any, templates: Sequence[Template], is_array: bool
    ) -> None:
        """A formula whose value is blank is stored with none."""
        number = cells.number[0, :, :, 0]
        tag = None if cells.tag is None else spread(cells.tag[0, :, :, 0], number.shape)
        rows, lanes = number.shape
        if self._check_dimensions(top, left) or self._check_dimensions(top + rows - 1, left + lanes - 1):
            raise ValueError(f"The cells of {self.name} run off the sheet.")
        if not templates and (cells.is_error.any() or np.isinf(number).any()):
            raise ValueError(f"An error value on {self.name} has no formula.")
        # Formats and strings are numbered on first use, which must not be left to another process.
        look._get_xf_index()
        words = np.empty(TEXT + len(cells.words), object)
        words[BLANK] = "" if templates else stock.CellBlankTuple(look)
        for at, word in enumerate(cells.words, TEXT):
            if templates:
                words[at] = _StoredText(self._escape_data(word))
            else:
                words[at] = self._string(word, look) if word else words[BLANK]
        if tag is not None and cells.words and not templates:
            uses = np.bincount(tag.ravel(), minlength=len(words))[TEXT:].tolist()
            self.str_table.count += sum(
                used - 1 for used, word in zip(uses, cells.words, strict=True) if word
            )
        escaped = [Template(self._escape_data(each.text), each.first_rows) for each in templates]
        self.blocks.append(Block(top, left, look, number, tag, words, escaped, is_array))
        self.size += number.size

    def _string(self, word: str, look: Any) -> Any:
        if len(word.encode("utf-16-le", "replace")) > 2 * self.xls_strmax:
            raise ValueError(f"A text on {self.name} is longer than a cell can hold.")
        return stock.CellStringTuple(self.str_table._get_shared_string_index(word), look)

    def bands(self) -> list[range]:
        if self.dim_rowmin is None:
            return []
        end = self.dim_rowmax + 1
        step = _ROWS_PER_SPAN * max(1, end * CELLS_PER_BAND // (_ROWS_PER_SPAN * max(1, self.size)))
        return [range(start, min(start + step, end)) for start in range(0, end, step)]

    def band_text(self, band: range) -> str:
        rows = [dict(self.table.get(row, ())) for row in band]
        for block in self.blocks:
            height, lanes = block.number.shape
            start, stop = max(band.start - block.top, 0), min(band.stop - block.top, height)
            if start >= stop:
                continue
            cells, left = iter(block.cells(start, stop)), block.left
            covered = rows[block.top + start - band.start : block.top + stop - band.start]
            if lanes == 1:
                for row, cell in zip(covered, cells, strict=True):
                    row[left] = cell
            else:
                for row in covered:
                    row.update(zip(range(left, left + lanes), cells, strict=False))
        writer = stock.Worksheet()
        writer.table, writer.row_info = dict(zip(band, rows, strict=True)), self.row_info
        writer.dim_rowmin, writer.dim_rowmax = band[0], band[-1]
        # Addresses and style numbers need no escaping, and `put` has done formulas and words once for all.
        writer._escape_attributes = writer._escape_data = str
        writer._escape_control_characters = cache(self._escape_control_characters)
        writer._set_xml_writer(text := StringIO())
        writer._write_rows()
        return text.getvalue()

    def number_formats(self) -> None:
        """Those of the cells that XlsxWriter has written by itself, for a table, a merge or a link."""
        for row in self.table.values():
            for cell in row.values():
                if cell.format:
                    cell.format._get_xf_index()

    def _write_rows(self) -> None:
        for _ in self.bands():
            self.fh.write(next(self.band_texts))
            self.fh.flush()
