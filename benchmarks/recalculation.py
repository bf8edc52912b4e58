"""How long an open workbook takes to recalculate in LibreOffice, and to switch series if it has several.

Run it with a Python that has LibreOffice's bindings, such as Debian's with python3-uno:

    /usr/bin/python3 benchmarks/recalculation.py WORKBOOK...
"""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import uno

PIPE = f"pipe,name=hindsheet{os.getpid()};urp;"


def connect():
    context = uno.getComponentContext()
    resolver = context.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", context)
    for _ in range(120):
        with suppress(Exception):
            remote = resolver.resolve(f"uno:{PIPE}StarOffice.ComponentContext")
            return remote.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", remote)
        time.sleep(0.5)
    sys.exit("LibreOffice did not start.")


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def measure(desktop, path):
    document = desktop.loadComponentFromURL(path.resolve().as_uri(), "_blank", 0, ())

    def named(name):
        return document.NamedRanges.getByName(name).ReferredCells

    def switch(name):
        named("Selected_Series").getCellByPosition(0, 0).setString(name)
        document.calculate()
        assert name in document.Sheets.getByName("Summary").getCellByPosition(0, 0).String
        for result in ("Year_Landing", "Error_Comment", "Checks_OK"):
            assert named(result).getCellByPosition(0, 0).String

    print(
        f"{path.name}: everything, {statistics.median(timed(document.calculateAll) for _ in range(3)):.2f} s"
    )
    if document.NamedRanges.hasByName("Selected_Series"):
        names = [name for (name,) in named("Series_Names").DataArray[-5:]]
        print(
            f"{path.name}: switching series, {statistics.median(timed(switch, name) for name in names):.2f} s"
        )
    document.close(True)


if __name__ == "__main__":
    with TemporaryDirectory() as profile:
        command = [
            "soffice",
            f"-env:UserInstallation={Path(profile).as_uri()}",
            "--headless",
            f"--accept={PIPE}",
        ]
        with subprocess.Popen(command):
            office = connect()
            try:
                for workbook in sys.argv[1:]:
                    measure(office, Path(workbook))
            finally:
                office.terminate()
