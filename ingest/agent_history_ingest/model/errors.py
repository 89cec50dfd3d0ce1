"""Failures that are reported to a person as a message, never as a traceback."""


class HistoryError(Exception):
    """Something went wrong; the message says what, where, and what to do next."""

    exit_code = 1


class BadInputError(HistoryError):
    """An argument, parameter or setting has a value that cannot be used."""

    exit_code = 2


class BadValueError(BadInputError):
    """The same, of one parameter, so that a page can say it beside that field."""

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(parameter, message)
        self.parameter, self.message = parameter, message

    def __str__(self) -> str:
        return self.message


class NotFoundError(HistoryError):
    """An id or a name matches nothing."""


class LockedError(HistoryError):
    """Another writer holds the lock."""

    exit_code = 75


class DamagedDatabaseError(HistoryError):
    """SQLite cannot make sense of a file that is, or was, a history."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(
            f"{path} is damaged ({cause}). `agent-history sync --full` sets it aside and rebuilds it."
        )
        self.cause = cause


class CannotRunError(HistoryError):
    """SQL needs something that the target of a push does not have."""
