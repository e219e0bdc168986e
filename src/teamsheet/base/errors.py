"""The one exception that users are meant to read."""


class TeamsheetError(Exception):
    """A problem that the user can fix. The message says what caused it and what to do."""


def explain(error: TeamsheetError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}."
    return str(error)
