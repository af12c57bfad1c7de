"""The exceptions that every part raises for causes that a user can act on."""


class FxError(Exception):
    """A failure whose message names the cause and the fix. The command line exits with 1."""


class UsageError(FxError):
    """A request that is wrong as it is written. The command line exits with 2."""
