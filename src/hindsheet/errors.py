"""The exceptions hindsheet raises on purpose. Each message is one that a user can act on."""

_CONTROL_CODES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}


class HindsheetError(Exception):
    """Base of every error that hindsheet raises on purpose."""

    def __str__(self) -> str:
        """A message quotes users' text, whose control codes a terminal would obey."""
        return super().__str__().translate(_CONTROL_CODES)


class InputError(HindsheetError, ValueError):
    """The file, a template or an option cannot be used as given. The command line exits with 2."""


class OutputError(HindsheetError):
    """A file could not be written. Whatever stood at its path is as it was."""


class LibreOfficeError(HindsheetError):
    """LibreOffice is missing, failed, or ran out of time."""
