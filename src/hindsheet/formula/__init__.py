"""Expressions that render as Excel formulas and evaluate with numpy. Knows no forecasting."""
