"""What can be added only when every sheet has been laid out."""

from hindsheet.workbook.sheets.about import NAME, add_left_behind
from hindsheet.workbook.sheets.book import Book
from hindsheet.workbook.stored.record import add_record, marks_of
from hindsheet.xlsx.page import Page


class Finished:
    def __init__(self, book: Book, pages: list[Page]) -> None:
        about = next(page for page in pages if page.name == NAME)
        marks = marks_of(book, pages)
        self.left_behind = list(book.memory.left_behind)
        if book.memory.own_work:
            from hindsheet.workbook.stored.carrying import Carrying

            self.left_behind += Carrying(book.memory.own_work, pages, marks, book.evaluation).notes
        add_left_behind(about, self.left_behind)
        add_record(book, pages, marks, about)
        self.pages = pages
