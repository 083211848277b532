"""The one kind of error that is shown to users as it stands."""

from os import PathLike


class InputError(ValueError):
    """Something that the user gave us cannot be used. The message is one line: the file, then the cause."""

    def __init__(self, cause: str, path: str | PathLike[str] | None = None) -> None:
        self.cause = " ".join(cause.split())
        self.path = path
        super().__init__(self.cause if path is None else f"{path}: {self.cause}")


def describe(error: InputError | OSError) -> str:
    """One line for the user that names the file and the cause."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
