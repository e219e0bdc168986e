"""The one exception that users are meant to read."""


class TeamsheetError(Exception):
    """Something the user can put right. The message names the cause and the way out."""


def explain(error: TeamsheetError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}."
    return str(error)
