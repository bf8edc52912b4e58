"""The parts of a saved xlsx file that the reader of values does not give: names, tables and formulas."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

WORKBOOK_PART = "xl/workbook.xml"
_CORNER = r"\$?([A-Z]{1,3})\$?(\d{1,7})"
_AREA = re.compile(rf"(?:'((?:[^']|'')+)'!|([^'!]+)!)?{_CORNER}(?::{_CORNER})?")
_FORMULA_CELL = re.compile(rb"<c( [^>]*+)>\s*<f\b([^>]*?)(?:/>|>([^<]*+)</f>)(\s*<v>[^<])?")
_FILLED_CELL = re.compile(rb"<c( [^>]*[^/])>(?!</c>)")
_CELL_ADDRESS = re.compile(r' r="([A-Z]+)(\d+)"')
_SHARED, _STYLE = re.compile(rb'si="(\d+)"'), re.compile(rb' s="(\d+)"')
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_BUILT_IN_FORMATS = {"1": "0", "2": "0.00"}


class Area(NamedTuple):
    """A block of cells, counted from 0."""

    sheet: str
    row: int
    column: int
    rows: int = 1
    columns: int = 1


class SavedFormula(NamedTuple):
    text: str
    """Without its = sign. Cells that share a formula all give the first one's text."""
    tag: bytes
    """The attributes of its cell."""
    stored: bytes
    """The start of its stored value."""

    @property
    def has_result(self) -> bool:
        return bool(self.stored) or b't="str"' in self.tag

    @property
    def style(self) -> int:
        return _style(self.tag)


@cache
def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def area_of(reference: str, sheet: str = "") -> Area | None:
    """None for anything but one block of cells, such as the #REF! that a deleted cell leaves."""
    found = _AREA.fullmatch(reference.strip())
    if found is None:
        return None
    quoted, plain, left, top, right, bottom = found.groups()
    row, column = int(top) - 1, column_number(left)
    rows, columns = int(bottom or top) - row, column_number(right or left) - column + 1
    return Area(plain or (quoted or "").replace("''", "'") or sheet, row, column, rows, columns)


def _positions(tags: Sequence[bytes]) -> list[tuple[int, int]]:
    found = _CELL_ADDRESS.findall(b"".join(tags).decode())
    return [(int(row) - 1, column_number(letters)) for letters, row in found]


def _style(tag: bytes) -> int:
    return int(found[1]) if (found := _STYLE.search(tag)) else 0


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        root, links = self._xml(WORKBOOK_PART), self._links(WORKBOOK_PART)
        self.sheets: dict[str, str] = {}
        """Each sheet's part, in the order of the tabs."""
        for sheet in root.iterfind("{*}sheets/{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            self.sheets[sheet.attrib["name"]] = links[link][1]
        self.content = lru_cache(maxsize=1)(lambda sheet: archive.read(self.sheets[sheet]))
        self.names = {
            name.attrib["name"]: name.text or ""
            for name in root.iterfind("{*}definedNames/{*}definedName")
            if name.get("localSheetId") is None
        }

    @cached_property
    def tables(self) -> dict[str, Area]:
        """Each with its header row."""
        found = {}
        for sheet, part in self.sheets.items():
            for table in map(self._xml, self._linked(part, "table")):
                if area := area_of(table.attrib["ref"], sheet):
                    found[table.attrib["displayName"]] = area
        return found

    def formulas(self, sheet: str) -> dict[tuple[int, int], SavedFormula]:
        """By row and column. A search, because parsing a large sheet of values would take seconds."""
        content = self.content(sheet)
        if (first := content.find(b"<f", content.find(b"<sheetData"))) < 0:
            return {}
        start, end = (
            content.rfind(b"<c ", 0, first),
            content.find(b"</c>", content.rfind(b"<f", 0, content.rfind(b"</sheetData"))),
        )
        found = _FORMULA_CELL.findall(content, max(start, 0), max(end, 0))
        if not found:
            return {}
        tags, kinds, packed, results = zip(*found, strict=True)
        joined = b"\0".join(packed).decode()
        for entity, character in _ENTITIES.items():
            joined = joined.replace(entity, character)
        texts, shared = joined.split("\0"), dict[bytes, str]()
        for at, kind in enumerate(kinds):
            if kind and (group := _SHARED.search(kind)):
                texts[at] = shared.setdefault(group[1], texts[at])
        return dict(zip(_positions(tags), map(SavedFormula, texts, tags, results), strict=True))

    @cached_property
    def number_formats(self) -> list[str]:
        """By style."""
        root = self._xml("xl/styles.xml")
        codes = {each.get("numFmtId"): each.attrib["formatCode"] for each in root.iterfind("*/{*}numFmt")}
        numbers = (style.get("numFmtId", "0") for style in root.iterfind("{*}cellXfs/{*}xf"))
        return [codes.get(number) or _BUILT_IN_FORMATS.get(number, "") for number in numbers]

    @cached_property
    def fonts(self) -> list[tuple[float, bool]]:
        """By style: the size, and whether it is bold."""
        root = self._xml("xl/styles.xml")
        fonts = [
            (
                sum(float(size.attrib["val"]) for size in font.iterfind("{*}sz")),
                any(bold.get("val") not in ("0", "false") for bold in font.iterfind("{*}b")),
            )
            for font in root.iterfind("{*}fonts/{*}font")
        ]
        return [fonts[int(style.get("fontId", 0))] for style in root.iterfind("{*}cellXfs/{*}xf")]

    def styles_of_filled(self, sheet: str) -> Iterator[tuple[tuple[int, int], int]]:
        """The row and column of each cell that holds anything, with its style."""
        tags = _FILLED_CELL.findall(self.content(sheet))
        return zip(_positions(tags), map(_style, tags), strict=True)

    def mentions(self, sheet: str, name: str) -> bool:
        return name.encode() in self.content(sheet)

    def comments(self, sheet: str) -> Iterator[tuple[str, str]]:
        """Each one's cell and words."""
        for part in self._linked(self.sheets[sheet], "comments"):
            for comment in self._xml(part).iterfind(".//{*}comment"):
                yield comment.attrib["ref"], "".join(run.text or "" for run in comment.iterfind(".//{*}t"))

    def objects(self, sheet: str) -> list[str]:
        """What lies on a sheet apart from its cells and comments, as "chart", "picture" and so on."""
        part = self.sheets[sheet]
        found = ["pivot table"] * len(self._linked(part, "pivotTable"))
        for drawing in map(self._xml, self._linked(part, "drawing")):
            for tag, word in (("graphicFrame", "chart"), ("pic", "picture"), ("sp", "shape")):
                found += [word] * len(drawing.findall(f".//{{*}}{tag}"))
        return found + ["sparkline"] * self.content(sheet).count(b":sparkline><xm:f>")

    def _xml(self, part: str) -> Element:
        return fromstring(self.archive.read(part))

    def _linked(self, part: str, kind: str) -> list[str]:
        return [target for linked, target in self._links(part).values() if linked == kind]

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        folder, name = posixpath.split(part)
        listing = f"{folder}/_rels/{name}.rels"
        if listing not in self.archive.NameToInfo:
            return {}
        return {
            link.attrib["Id"]: (
                link.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in self._xml(listing)
        }
