"""No file that someone may have worked in is lost, and users' text stays text on the way out."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.histories import SAMPLE, frame_of, long_frame, seasonal

import hindsheet
from hindsheet import output
from hindsheet.cli import app
from hindsheet.output import Destination, write_files

ESCAPE = "\x1b]0;title\x07\x9b2J"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, color=True)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_every_way_of_replacing_a_workbook_keeps_the_old_one_and_says_where(sample):
    shutil.copy(sample, "plan.xlsx")
    Path("plan.xlsx").chmod(0o600)
    assert "kept as plan_old_1.xlsx" in command("blank", "-o", "plan.xlsx", "--force").stdout
    assert files()["plan_old_1.xlsx"] == sample.read_bytes()
    assert Path("plan_old_1.xlsx").stat().st_mode == Path("plan.xlsx").stat().st_mode
    blank = files()["plan.xlsx"]
    printed = json.loads(command("build", SAMPLE, "-o", "plan.xlsx", "--force", "--json").stdout)
    assert files()[printed["old_workbook"]] == blank
    Path("plan_old_1.xlsx").unlink()
    assert hindsheet.backtest(SAMPLE).to_excel("plan.xlsx", force=True) == Path("plan_old_3.xlsx")


@pytest.mark.parametrize("force", [False, True])
def test_of_two_builds_to_one_new_path_the_later_is_refused(force):
    first, second = (Destination(Path("out.xlsx"), force=force) for _ in range(2))
    write_files({first: b"first"})
    with pytest.raises(hindsheet.InputError, match="Another program wrote"):
        write_files({Destination(Path("out.csv"), force=force): b"upload", second: b"second"})
    assert files() == {"out.xlsx": b"first"}


@pytest.mark.parametrize("has_links", [True, False])
def test_a_race_is_lost_even_after_the_last_look(monkeypatch, has_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(output.os, "link", refuse)
    write_files({Destination(Path("alone.csv"), force=False): b"alone"})
    late = Destination(Path("out.xlsx"), force=False)
    monkeypatch.setattr(late, "refuse_if_changed", lambda: Path("out.xlsx").write_bytes(b"first"))
    with pytest.raises(hindsheet.InputError, match="Another program wrote"):
        write_files({late: b"second"})
    assert files() == {"alone.csv": b"alone", "out.xlsx": b"first"}


def test_a_workbook_saved_during_the_build_is_not_replaced(sample):
    shutil.copy(sample, "plan.xlsx")
    destination = Destination(Path("plan.xlsx"), force=True)
    Path("plan.xlsx").write_bytes(b"saved since")
    with pytest.raises(hindsheet.InputError, match="in the meantime"):
        write_files({destination: b"new"})
    assert files() == {"plan.xlsx": b"saved since"}


@pytest.mark.parametrize("code", [None, errno.EACCES, errno.EROFS])
def test_a_read_only_folder_is_called_that(monkeypatch, code):
    def deny(*_):
        raise OSError(code, os.strerror(code))

    if code:
        monkeypatch.setattr(output.os, "fsync", deny)
    else:
        monkeypatch.setattr(output.os, "access", lambda _, mode: mode != os.W_OK)
    done = command("build", SAMPLE)
    assert (done.exit_code, "is read-only" in done.stderr, "Excel" in done.stderr) == (1, True, False)
    assert files() == {}


def test_an_upload_with_accents_starts_with_the_mark_that_excel_needs():
    for name, start in (("Zürich", b'\xef\xbb\xbf"series"'), ("Bern", b'"series"')):
        result = hindsheet.backtest(long_frame({name: seasonal(12), "Basel": seasonal(12, 1)}))
        result.to_forecast_csv(f"{name}.csv")
        assert files()[f"{name}.csv"].startswith(start)
        assert name in files()[f"{name}.csv"].decode("utf-8-sig")


def test_no_escape_code_in_a_cell_reaches_the_terminal():
    many = long_frame({f"A{ESCAPE}": 9 * seasonal(30), f"B{ESCAPE}": seasonal(30, 1)})
    many.assign(**{f"Plan{ESCAPE}": 5.0}).to_csv("many.csv", index=False)
    frame_of(seasonal(30), name=f"Sales{ESCAPE}").to_csv("one.csv", index=False)
    runs = [
        command("build", "many.csv", "--compare", f"Plan{ESCAPE}"),
        command("build", "many_backtest.xlsx", "-o", "again.xlsx"),
        command("build", "one.csv"),
        command("build", "one.csv", "--value", "Missing", "-o", "other.xlsx"),
    ]
    assert [done.exit_code for done in runs] == [0, 0, 0, 2]
    for done in runs:
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b")
