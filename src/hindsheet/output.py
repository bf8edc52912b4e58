"""Writes files whole or not at all, and never over something that the user did not mean to lose."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO, TypeAlias

from hindsheet.errors import InputError, OutputError

PathLike: TypeAlias = str | os.PathLike[str]
Target: TypeAlias = PathLike | BinaryIO


def check_target(path: Path, *, force: bool, suffix: str = "", source: Path | None = None) -> None:
    """Refuses early, before any long work. `source` is an input that must survive even `force`."""
    try:
        exists, in_folder = path.exists(), path.parent.is_dir()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    if exists and source is not None and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input file. Choose another name for the output.")
    if exists and not path.is_file():
        raise InputError(f"{path} is not a file. Give the output a file name.")
    if suffix and path.suffix.lower() != suffix:
        raise InputError(f"{path} must end in {suffix}, or Excel will not open it.")
    if not in_folder:
        raise InputError(f"The folder {path.parent} does not exist.")
    if exists and not force:
        raise InputError(f"{path} already exists and may hold someone's edits. Pass --force to replace it.")
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if exists and os.path.lexists(path.with_name(lock)):
            raise OutputError(
                f"{path} is open in Excel or LibreOffice. Close it, or delete {lock} if it is not."
            )


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Every file is on disk in full before any takes the place of an old one."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            staged[path] = path.resolve().with_name(f".hindsheet-{os.urandom(6).hex()}.tmp")
            with staged[path].open("xb") as file:
                if path.exists():
                    shutil.copymode(path, staged[path])
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, temporary in staged.items():
            temporary.replace(path.resolve())
    except OSError as error:
        advice = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
        raise OutputError(f"Could not write {path}: {error.strerror}.{advice}") from error
    finally:
        for temporary in staged.values():
            if os.path.lexists(temporary):
                temporary.unlink()


def save(
    target: Target, content: Callable[[], bytes], *, force: bool, suffix: str = "", source: Path | None = None
) -> None:
    if isinstance(target, str | os.PathLike):
        check_target(Path(target), force=force, suffix=suffix, source=source)
        write_files({Path(target): content()})
    else:
        target.write(content())
