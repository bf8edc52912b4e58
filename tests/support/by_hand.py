"""Edits workbooks in LibreOffice itself, so that deleting a row moves references as it does for a user."""

import subprocess
from xml.sax.saxutils import escape

from hindsheet.xlsx.libreoffice import find_libreoffice

LIBRARY = 'xmlns:library="http://openoffice.org/2000/library"'
FILES = {
    "script.xlc": f'<library:libraries {LIBRARY}><library:library library:name="Standard" '
    'library:link="false"/></library:libraries>',
    "Standard/script.xlb": f'<library:library {LIBRARY} library:name="Standard">'
    '<library:element library:name="Edits"/></library:library>',
}
FIRST_RUN_IS_OVER = (
    '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
    '<item oor:path="/org.openoffice.Setup/Office">'
    '<prop oor:name="ooSetupInstCompleted"><value>true</value></prop></item></oor:items>'
)


def _text(words):
    return '"' + str(words).replace('"', '""') + '"'


def _cells(address):
    sheet, _, cells = address.rpartition("!")
    if not sheet:
        return f"book.NamedRanges.getByName({_text(address)}).ReferredCells"
    return f"book.Sheets.getByName({_text(sheet)}).getCellRangeByName({_text(cells)})"


def typed(address, entry):
    """An address with its sheet, or a defined name."""
    return f"{_cells(address)}.getCellByPosition(0, 0).FormulaLocal = {_text(entry)}"


def row_deleted(address):
    return f"{_cells(address)}.Rows.removeByIndex(0, 1)"


def column_inserted(address):
    return f"{_cells(address)}.Columns.insertByIndex(0, 1)"


def sheet_added(name):
    return f"book.Sheets.insertNewByName({_text(name)}, book.Sheets.Count)"


def by_hand(jobs, folder):
    """{key: (path, edits)} to {key: path of the edited, recalculated and saved copy}, in one run."""
    saved = {key: folder / f"by-hand-{at}-{path.name}" for at, (key, (path, _)) in enumerate(jobs.items())}
    lines = [
        "Sub Run",
        "On Error GoTo Done",
        "Dim hidden(0) As New com.sun.star.beans.PropertyValue",
        "Dim xlsx(0) As New com.sun.star.beans.PropertyValue",
        'hidden(0).Name = "Hidden" : hidden(0).Value = True',
        'xlsx(0).Name = "FilterName" : xlsx(0).Value = "Calc MS Excel 2007 XML"',
    ]
    for key, (path, edits) in jobs.items():
        lines.append(f'book = StarDesktop.loadComponentFromURL("{path.as_uri()}", "_blank", 0, hidden())')
        lines += [*edits, "book.calculateAll()", f'book.storeToURL("{saved[key].as_uri()}", xlsx())']
        lines.append("book.close(True)")
    code = escape("\n".join([*lines, "Done:", "End Sub"]))
    module = (
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Edits" '
        f'script:language="StarBasic">{code}</script:module>'
    )
    profile = folder / "profile"
    (profile / "user/basic/Standard").mkdir(parents=True, exist_ok=True)
    (profile / "user/registrymodifications.xcu").write_text(FIRST_RUN_IS_OVER)
    for name, content in (FILES | {"Standard/Edits.xba": module}).items():
        (profile / "user/basic" / name).write_text(content, "utf-8")
    command = [find_libreoffice(), f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
    subprocess.run([*command, "macro:///Standard.Edits.Run"], check=True, capture_output=True, timeout=900)
    assert [key for key, path in saved.items() if not path.exists()] == []
    return saved
