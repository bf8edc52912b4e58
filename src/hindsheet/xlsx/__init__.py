"""Describes, styles, writes and recalculates workbooks. Knows no forecasting."""
