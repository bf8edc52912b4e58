"""The exceptions hindsheet raises on purpose. Each message is one that a user can act on."""


class HindsheetError(Exception):
    """Base of every error that hindsheet raises on purpose."""


class InputError(HindsheetError, ValueError):
    """The file, a template or an option cannot be used as given. The command line exits with 2."""


class OutputError(HindsheetError):
    """A file could not be written. Whatever stood at its path is as it was."""


class LibreOfficeError(HindsheetError):
    """LibreOffice is missing, failed, or ran out of time."""
