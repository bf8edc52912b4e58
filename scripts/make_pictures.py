"""Makes the README's pictures from the sample workbook. Needs LibreOffice and poppler's pdftoppm."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import hindsheet
from hindsheet.xlsx.libreoffice import convert

ROOT = Path(__file__).parents[1]
# The sheet, its dots per inch, and how much of the page's height is kept.
PICTURES = {"summary": ("Summary", 110, 960), "kpi": ("KPI_Calculations", 110, 820)}


def main():
    with TemporaryDirectory() as scratch:
        workbook = Path(scratch, "sample.xlsx")
        hindsheet.backtest(ROOT / "sample_data/monthly_revenue.csv", unit="$").to_excel(workbook)
        (pdf,) = convert([workbook], Path(scratch), timeout=300, suffix="pdf")
        text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, check=True, text=True).stdout
        for name, (sheet, resolution, height) in PICTURES.items():
            page = next(at for at, words in enumerate(text.split("\f"), 1) if sheet in words.splitlines())
            options = ["-f", page, "-singlefile", "-r", resolution, "-y", 30, "-H", height]
            subprocess.run(
                ["pdftoppm", "-png", *map(str, options), pdf, ROOT / "docs/images" / name], check=True
            )


if __name__ == "__main__":
    main()
