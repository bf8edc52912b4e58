"""The sums of series."""

from hindsheet.reading import History


def total_name(history: History) -> str | None:
    """What the sum of all series is called, if they can be summed."""
    if not history.summable:
        return None
    taken, name = set(history.names), "Total"
    while name in taken:
        name += " (all)"
    return name


def is_total_name(name: str) -> bool:
    return name.replace(" (all)", "") == "Total"
