"""The files of one command: checked before the work starts, and written together when it is done."""

from io import BytesIO
from pathlib import Path

from hindsheet.errors import InputError
from hindsheet.output import Destination, write_files
from hindsheet.result import Result
from hindsheet.workbook.stored.record import is_own_workbook


class Delivery:
    def __init__(self, source: Path, workbook: Path, forecast_csv: Path | None, *, force: bool) -> None:
        # Only a workbook of our own may be replaced by its rebuild, which carries its inputs over.
        self.workbook = Destination(
            workbook, force=force, suffix=".xlsx", source=None if is_own_workbook(source) else source
        )
        self._writers = {self.workbook: Result.to_excel}
        if forecast_csv is not None:
            if forecast_csv.resolve() == workbook.resolve():
                raise InputError("--forecast-csv and -o name the same file.")
            self._writers[Destination(forecast_csv, force=force, source=source)] = Result.to_forecast_csv

    def write(self, result: Result) -> None:
        buffers = {destination: BytesIO() for destination in self._writers}
        for destination, write in self._writers.items():
            write(result, buffers[destination])
        write_files({destination: buffer.getvalue() for destination, buffer in buffers.items()})
