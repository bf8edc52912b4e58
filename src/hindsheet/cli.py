"""The command line. Heavy imports wait inside the commands, so that --help is quick."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from hindsheet.errors import HindsheetError, InputError
from hindsheet.version import VERSION

_MOST_LISTED = 50
_SUFFIX = "_backtest"

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _option(metavar: str, words: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=words, show_default=False)


Output = Annotated[Path | None, _option("OUT.xlsx", "The workbook to write.", "-o", "--output")]
Compare = Annotated[list[str] | None, _option("COL", "A forecast of your own, to score beside the methods.")]
Unit = Annotated[str | None, _option("TEXT", "The unit to show, such as $ or units.")]
Template = Annotated[
    str | None, _option("NAME|FILE", "default, classic, demand, or a TOML file of your own.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]
_FREQUENCIES = "daily, weekly, monthly, quarterly or yearly"


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hindsheet {VERSION}")
        raise typer.Exit


@app.callback()
def _hindsheet(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn a file of history into a live Excel workbook that backtests, scores and forecasts."""


@app.command()
def build(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="CSV, TSV, xlsx, or a hindsheet workbook.", readable=False)
    ],
    output: Output = None,
    date: Annotated[
        list[str] | None, _option("COL", "The period column. Repeat it for year and month.")
    ] = None,
    value: Annotated[str | None, _option("COL", "The column to forecast.")] = None,
    series: Annotated[
        list[str] | None, _option("COL", "A column that tells series apart. May be repeated.")
    ] = None,
    compare: Compare = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet of an xlsx file.")] = None,
    freq: Annotated[str | None, _option("F", f"Sum to {_FREQUENCIES} periods.")] = None,
    gaps: Annotated[str | None, _option("zero|missing", "What an absent row means.")] = None,
    through: Annotated[str | None, _option("PERIOD", "The last closed period, such as 2024-12.")] = None,
    holdout: Annotated[int | None, _option("N", "Periods to hold back for the test.")] = None,
    horizon: Annotated[int | None, _option("N", "Periods to forecast.")] = None,
    methods: Annotated[str | None, _option("A,B", "Only these methods.")] = None,
    metric: Annotated[str | None, _option("NAME", "The metric that ranks the methods.")] = None,
    unit: Unit = None,
    template: Template = None,
    excel_ets: Annotated[
        bool, typer.Option("--excel-ets", help="Add Excel's FORECAST.ETS for comparison.")
    ] = False,
    forecast_csv: Annotated[Path | None, _option("FILE", "Also write the forecasts as a flat CSV.")] = None,
    force: Force = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Build the workbook from a file of history."""
    from hindsheet.api import backtest
    from hindsheet.delivery import Delivery

    output = output or Path(f"{source.stem.removesuffix(_SUFFIX)}{_SUFFIX}.xlsx")
    with _reported():
        delivery = Delivery(source, output, forecast_csv, force=force)
        with _progress_bar() as progress:
            result = backtest(
                source, date=date, value=value, series=series, compare=compare, sheet=sheet, freq=freq,
                gaps=gaps, through=through, holdout=holdout, horizon=horizon, methods=methods, metric=metric,
                unit=unit, template=template, excel_ets=excel_ets or None, progress=progress,
            )  # fmt: skip
            delivery.write(result)
        if as_json:
            import json

            print(json.dumps(result.to_dict() | {"workbook": str(output)}, allow_nan=False))
        else:
            result.show()
            print("\nWrote " + " and ".join(str(path) for path in (output, forecast_csv) if path))


@app.command()
def verify(
    workbook: Annotated[Path, typer.Argument(metavar="WORKBOOK", help="An xlsx file.", readable=False)],
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="How long LibreOffice may take.")
    ] = 600,
) -> None:
    """Recalculate a workbook in LibreOffice and compare with its stored values."""
    from hindsheet import api

    with _reported():
        outcome = api.verify(workbook, timeout=timeout)
    for difference in outcome.differences[:_MOST_LISTED]:
        print(difference)
    if outcome.differences:
        print(
            f"{len(outcome.differences):,} of {outcome.checked:,} formula cells differ from their stored "
            "values."
        )
        raise typer.Exit(1)
    print(f"All {outcome.checked:,} formula cells recalculate to their stored values.")


@app.command()
def blank(
    output: Output = None,
    freq: Annotated[str, typer.Option(metavar="F", help=f"{_FREQUENCIES.capitalize()}.")] = "monthly",
    start: Annotated[str | None, _option("PERIOD", "The first period, such as 2022-01.")] = None,
    compare: Compare = None,
    unit: Unit = None,
    template: Template = None,
    force: Force = False,
) -> None:
    """Write a workbook to paste history into."""
    from hindsheet import api

    output = output or Path(f"blank_{freq.lower()}.xlsx")
    with _reported():
        api.blank(output, freq=freq, start=start, compare=compare, unit=unit, template=template, force=force)
    print(f"Wrote {output}")


@contextmanager
def _reported() -> Iterator[None]:
    """One message, no traceback, and the documented exit status."""
    try:
        yield
    except HindsheetError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
    except (KeyboardInterrupt, MemoryError) as stop:
        cause = "Interrupted" if isinstance(stop, KeyboardInterrupt) else "Out of memory"
        print(f"{cause}. No file was left half written.", file=sys.stderr)
        raise typer.Exit(1) from None


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total)


def main() -> None:
    # No matrix is ever multiplied, and starting the thread pool for that is slow.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A build keeps millions of cells to the end, and the collector would only walk them again and again.
    gc.disable()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    finally:
        gc.freeze()
