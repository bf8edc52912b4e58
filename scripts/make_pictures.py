"""Makes the README's pictures from the sample workbook. Needs LibreOffice and poppler's pdftoppm."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import hindsheet
from hindsheet.xlsx.libreoffice import convert

ROOT = Path(__file__).parents[1]
# The printed page, its dots per inch, and how much of its height is kept.
PICTURES = {"summary": (1, 110, 1070), "kpi": (4, 140, 930)}


def main():
    with TemporaryDirectory() as scratch:
        workbook = Path(scratch, "sample.xlsx")
        hindsheet.backtest(ROOT / "sample_data/monthly_revenue.csv", unit="$").to_excel(workbook)
        (pdf,) = convert([workbook], Path(scratch), timeout=300, suffix="pdf")
        for name, (page, resolution, height) in PICTURES.items():
            options = ["-f", page, "-singlefile", "-r", resolution, "-y", 40, "-H", height]
            subprocess.run(
                ["pdftoppm", "-png", *map(str, options), pdf, ROOT / "docs/images" / name], check=True
            )


if __name__ == "__main__":
    main()
