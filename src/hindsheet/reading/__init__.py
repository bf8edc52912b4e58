"""A file or DataFrame in, a History out. This package knows nothing of forecasting."""

from hindsheet.reading.calendar import FREQUENCIES, Calendar
from hindsheet.reading.history import History, TieOut
from hindsheet.reading.options import ReadOptions

__all__ = ["FREQUENCIES", "Calendar", "History", "ReadOptions", "TieOut"]
