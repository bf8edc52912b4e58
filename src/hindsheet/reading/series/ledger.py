"""The source's numbers, and an account of each one that is left out."""

import numpy as np

from hindsheet.reading.history import TieOut
from hindsheet.reading.tables.table import Codes, Floats, Mask
from hindsheet.reading.words import counted


class Ledger:
    """Values as (value column, row). A number leaves only through `leave_out`, so the total always ties."""

    def __init__(self, values: Floats, lines: Codes, notes: list[str]) -> None:
        self.values = values
        self.lines = lines
        self.notes = notes
        self.kept: Mask = np.ones(values.shape, bool)
        self._source_total = float(np.nansum(values))
        self._left_out: dict[str, float] = {}

    def filled(self) -> Mask:
        """The rows that still hold a number."""
        return np.asarray(~np.isnan(self.values).all(axis=0))

    def leave_out(self, cells: Mask, reason: str, detail: str = "") -> None:
        """Drop a mask of rows, or of cells, and say so if it held any number."""
        if not cells.any():
            return
        self.kept &= ~cells
        cells = cells & ~np.isnan(self.values)
        if cells.any():
            self._left_out[reason] = self._left_out.get(reason, 0.0) + float(self.values[cells].sum())
            self.values[cells] = np.nan
            lines = np.unique(self.lines[cells.any(axis=0)])
            where = (
                f"row {lines[0]}" if len(lines) == 1 else f"{counted(len(lines), 'row')}, from row {lines[0]}"
            )
            self.notes.append(f"Left out: {reason} ({detail or where}).")

    def averaged(self, amount: float) -> None:
        """Account for the amount by which averages fall short of the sums that they replace."""
        if amount:
            self._left_out["percentages averaged and not summed"] = amount
            self.notes.append("Percentages that fall in one period were averaged, not summed.")

    def tie_out(self) -> TieOut:
        return TieOut(self._source_total, dict(self._left_out))
