"""Dates as written to periods on a calendar."""
