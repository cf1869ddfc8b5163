"""The refusals that the service gives. Only the API maps them to status codes."""


class FacespaceError(Exception):
    """`code` is stable for programs; `detail` tells a person what to change."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class InvalidError(FacespaceError):
    """The request cannot be carried out as it is worded."""


class NotFoundError(FacespaceError):
    """The request names something that does not exist."""


class ConflictError(FacespaceError):
    """The request is sound, but the present state does not allow it."""


class TooLargeError(FacespaceError):
    """The input is past a stated limit."""


class UnavailableError(FacespaceError):
    """The service cannot do its part at the moment."""


def weights_unavailable(need: str, ways_forward: str) -> ConflictError:
    return ConflictError(
        "weights_unavailable",
        f"{need} needs neural network weights, which this server does not have. {ways_forward}",
    )
