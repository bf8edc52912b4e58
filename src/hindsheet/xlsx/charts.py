"""Turns a chart's description into XlsxWriter's options, with the true values as its cache."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from hindsheet.formula.evaluation import Evaluation
from hindsheet.formula.expressions import Cell, Column, Source
from hindsheet.formula.rendering import Place, address
from hindsheet.formula.values import Scalar
from hindsheet.xlsx.page import Chart, Line
from hindsheet.xlsx.theme import FONT_SIZE, GREY, INK, RULE, Theme

_MOST_AXIS_LABELS = 14
_STROKES: dict[str, dict[str, Any]] = {
    "solid": {"width": 1.25},
    "bold": {"width": 2.25},
    "dashed": {"width": 1.75, "dash_type": "dash"},
    "dotted": {"width": 1, "dash_type": "square_dot"},
}


class ChartMaker:
    def __init__(
        self, book: Any, theme: Theme, places: Mapping[Source, Place], evaluation: Evaluation
    ) -> None:
        self._book, self._theme, self._places, self._evaluation = book, theme, places, evaluation

    def make(self, chart: Chart, width: int, height: int) -> Any:
        made = self._book.add_chart({"type": "line" if chart.shape == "line" else "column"})
        # XlsxWriter would take a title or a name such as Sales!Q1 for a reference, and has no option not to.
        made._process_names = lambda name, name_formula: (name, name_formula)
        top = self._places[chart.categories[0]].row
        rows = chart.rows or sum(part.frame.rows for part in chart.categories)
        categories, labels = self._range(chart.categories, top, rows)
        for line in chart.lines:
            values, numbers = self._range(line.parts, top, rows)
            series = {
                "name": line.name,
                "categories": categories,
                "categories_data": labels,
                "values": values,
            }
            points = [number if isinstance(number, float) else None for number in numbers]
            made.add_series(series | {"values_data": points} | self._paint(chart, line))
        self._dress(made, chart, rows)
        made.set_size({"width": width, "height": height})
        return made

    def _range(self, parts: Sequence[Column], top: int, rows: int) -> tuple[str, list[Scalar]]:
        cells: list[Scalar] = [None] * rows
        for part in parts:
            start = self._places[part].row - top
            values = self._evaluation.scalars(part)[0].tolist()
            cells[start : start + len(values)] = [cell if cell == cell else None for cell in values]
        place = self._places[parts[0]]
        return f"={address(Place(place.sheet, top, place.column), rows)}", cells[:rows]

    def _paint(self, chart: Chart, line: Line) -> dict[str, Any]:
        colour = self._theme.colour(line.colour)
        if chart.shape != "line":
            # Two overlapping series, because LibreOffice ignores "invert if negative".
            return {
                "fill": {"color": colour},
                "gap": 50,
                "overlap": 100 if chart.shape == "signed bars" else 0,
            }
        paint: dict[str, Any] = {"line": {"color": colour} | _STROKES[line.style]}
        if sum(part.frame.rows for part in line.parts) == 1:
            paint["marker"] = {"type": "circle", "fill": {"color": colour}, "border": {"none": True}}
        return paint

    def _dress(self, made: Any, chart: Chart, rows: int) -> None:
        font = {"name": self._theme.font, "size": FONT_SIZE, "color": GREY, "bold": False}
        title: dict[str, Any] = {
            "name": chart.title,
            "name_font": font | {"size": 11, "bold": True, "color": INK},
        }
        if isinstance(chart.title, Cell):
            cell, shown = address(self._places[chart.title]), self._evaluation.scalar(chart.title)
            title |= {"name": None, "name_formula": f"={cell}", "data": [shown]}
        made.set_title(title)
        axis = {"name_font": font, "num_font": font, "major_tick_mark": "none"}
        spacing = {
            "interval_unit": math.ceil(rows / _MOST_AXIS_LABELS),
            "label_position": "low",
            "text_axis": True,
        }
        slant = {"num_font": font | {"rotation": -45}} if rows > _MOST_AXIS_LABELS else {}
        made.set_x_axis(axis | spacing | slant | {"name": chart.x_title, "line": {"color": GREY}})
        grid = {"major_gridlines": {"visible": True, "line": {"color": RULE}}, "line": {"none": True}}
        small = chart.shape == "bars" or self._theme.decimals
        numbers = "General" if small else self._theme.number_format("amount")
        from_zero = {"min": 0} if chart.shape == "bars" else {}
        made.set_y_axis(axis | grid | from_zero | {"name": chart.y_title, "num_format": numbers})
        made.set_legend({"position": "bottom", "font": font} if len(chart.lines) > 1 else {"none": True})
        made.set_chartarea({"border": {"color": RULE}})
        made.show_blanks_as("span")
