"""The exceptions hindsheet raises on purpose. Each message is one that a user can act on."""


class HindsheetError(Exception):
    """Base of every error that hindsheet raises on purpose."""


class InputError(HindsheetError, ValueError):
    """The file, a template or an option cannot be used as given. The command line exits with 2."""
