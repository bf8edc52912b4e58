"""Times whole processes, with bytecode compiled for every side."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

HINDSHEET = [str(Path(sys.executable).with_name("hindsheet"))]
_ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: int


def build(source, folder, *flags, to="ours.xlsx"):
    return [*HINDSHEET, "build", source, *flags, "-o", folder / to]


def _start(command):
    if "-o" in command:
        # Otherwise the time would include keeping the last run's workbook.
        command[command.index("-o") + 1].unlink(missing_ok=True)
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=_ENVIRONMENT)


def seconds(command):
    start = time.perf_counter()
    if status := _start(command).wait():
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start


def in_turn(commands, rounds):
    """The median time of each command, taking turns so that all meet the same machine."""
    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def with_memory(command):
    """Samples the process and its workers ten times a second, counting the pages that they share once."""
    start, peak, process = time.perf_counter(), 0, _start(command)
    while process.poll() is None:
        with suppress(OSError, IndexError):
            peak = max(peak, _kilobytes(process.pid))
        time.sleep(0.1)
    return Run(time.perf_counter() - start, peak / 1024, process.returncode)


def _kilobytes(pid):
    own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
    return int(own) + sum(map(_kilobytes, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
