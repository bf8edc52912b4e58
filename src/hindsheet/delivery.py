"""The files of one `build`: checked before the work starts, and written together when it is done."""

from io import BytesIO
from pathlib import Path

from hindsheet.errors import InputError
from hindsheet.output import check_target, write_files
from hindsheet.result import Result
from hindsheet.workbook.stored.read_back import is_own_workbook


class Delivery:
    def __init__(self, source: Path, workbook: Path, forecast_csv: Path | None, *, force: bool) -> None:
        self._writers = {workbook: Result.to_excel}
        # Only a workbook of our own may be replaced by its rebuild, which carries its inputs over.
        check_target(
            workbook, force=force, suffix=".xlsx", source=None if is_own_workbook(source) else source
        )
        if forecast_csv is not None:
            if forecast_csv.resolve() == workbook.resolve():
                raise InputError("--forecast-csv and -o name the same file.")
            check_target(forecast_csv, force=force, source=source)
            self._writers[forecast_csv] = Result.to_forecast_csv

    def write(self, result: Result) -> None:
        buffers = {path: BytesIO() for path in self._writers}
        for path, write in self._writers.items():
            write(result, buffers[path])
        write_files({path: buffer.getvalue() for path, buffer in buffers.items()})
