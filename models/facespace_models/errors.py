"""The one error that the mathematics raises."""


class FitError(ValueError):
    """The data or the options admit no model. `code` is stable; the message says what to change."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
