"""The workings sheets: every step that no other sheet shows, laid out by topic."""

from collections.abc import Collection, Iterable, Iterator

from hindsheet.formula.expressions import Cell, Column, Frame, Source
from hindsheet.model.methods import METHODS
from hindsheet.model.workings import Workings
from hindsheet.workbook.sheets.book import Book
from hindsheet.xlsx.page import Highlight, Page

_LABEL_WIDTH = 50
_PURPOSES = {
    "Fit_Data": "The latest periods that the fits read, their seasonal pattern and the starting state.",
    "Fit_Range": "Which method is carried forward, how wide its range is, and the year's landing.",
    "Scoring": "The split into training and test, the ranking, the pattern tests and the parts of sentences.",
    "Calendar": "The name and month of every period.",
    "Snapshot_Check": "Tells whether the data still is what the snapshot sheets were made from.",
}


def workings_pages(book: Book, groups: Iterable[Workings], placed: Collection[Source]) -> Iterator[Page]:
    by_topic: dict[str, list[Workings]] = {}
    for group in groups:
        if any(step not in placed for step in group.steps):
            by_topic.setdefault(group.topic, []).append(group)
    for topic, members in by_topic.items():
        purpose = (
            _PURPOSES.get(topic)
            or METHODS[topic.removeprefix("Fit_")].definition.split(". ")[0].rstrip(".") + "."
        )
        page = Page(topic, "workings", portrait=True, frozen=(3, 1), widths={0: _LABEL_WIDTH})
        book.page(page, f"Workings: {topic.removeprefix('Fit_').replace('_', ' ')}", purpose)
        row = 4
        for group in members:
            page.breaks += [row] * (group is not members[0] and topic.startswith("Fit_"))
            row = _lay_out(book, page, group, [step for step in group.steps if step not in placed], row)
        widest = max(place.column + source.lanes for source, place in page.places.items())
        page.widths |= dict.fromkeys(
            range(1, max(widest, 6)),
            max(book.figure_width, 13 if topic.removeprefix("Fit_") in METHODS else 17),
        )
        yield page


def _lay_out(book: Book, page: Page, group: Workings, steps: list[Source], row: int) -> int:
    """Rows of candidates come first, then single figures, then each frame's columns, shortest frame first."""
    page.write(row, 0, group.heading, "section")
    cells = sorted((step for step in steps if isinstance(step, Cell)), key=lambda cell: cell.lanes == 1)
    unknown = book.model.backtest.excel_ets.scores.values() if book.model.backtest.excel_ets else ()
    for cell in cells:
        row += 1
        page.write(row, 0, cell.label, "working")
        page.put(cell, row, 1, "working", stored=cell not in unknown)
    frames: dict[Frame, list[Column]] = {}
    for step in steps:
        if isinstance(step, Column):
            frames.setdefault(step.frame, []).append(step)
    for frame in sorted(frames, key=lambda frame: frame.rows):
        row = _columns(page, frames[frame], row + 2)
    return row + 2


def _columns(page: Page, columns: list[Column], header: int) -> int:
    top = (
        header + 1 + max(column.opening.frame.rows if column.opening is not None else 0 for column in columns)
    )
    if top > header + 1:
        page.write(top - 1, 0, "Starting values", "opening")
    page.heights[header] = 42 if any(len(column.label) > 22 for column in columns) else 28
    position = 0
    for column in columns:
        for lane in range(column.lanes):
            heading = f"{column.label} {lane + 1}" if column.lanes > 1 else column.label
            page.write(header, position + lane, heading, "header", column.kind)
        page.put(column, top, position, "working")
        position += column.lanes
    first = columns[0]
    if first.kind == "text" and first.formula is not None:
        page.highlights.append(Highlight(page.at(top, 0), first.frame.rows, position, first.eq(""), "muted"))
    return top + first.frame.rows - 1
