"""Times whole processes, with bytecode compiled for every side."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HINDSHEET = [str(Path(sys.executable).with_name("hindsheet"))]
_ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
# A small middleman: a child of this process would inherit its peak memory.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Run(NamedTuple):
    seconds: float
    megabytes: float


def seconds(command):
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, env=_ENVIRONMENT)
    return time.perf_counter() - start


def in_turn(commands, rounds):
    """The median time of each command, taking turns so that all meet the same machine."""
    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def with_memory(command):
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", _PEAK, *map(str, command)], env=_ENVIRONMENT)
    return Run(time.perf_counter() - start, int(peak) / 1024)
