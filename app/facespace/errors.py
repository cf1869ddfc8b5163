"""The refusals that the service gives. Only the API maps them to status codes."""


class FacespaceError(Exception):
    """`code` is stable for programs; `detail` tells a person what to change.

    `facts` are further members of the reply, for programs to act on.
    """

    def __init__(self, code: str, detail: str, **facts: object) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.facts = facts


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


def overloaded(why: str) -> UnavailableError:
    return UnavailableError("overloaded", f"The server is at capacity: {why}. Try again shortly.")
