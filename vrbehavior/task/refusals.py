"""The server's answers to requests that it will not carry out."""

_STATUS = {
    "malformed": 400,
    "forbidden": 403,
    "code": 403,
    "unplanned": 404,
    "not_found": 404,
    "in_use": 409,
    "replaced": 409,
    "too_large": 413,
    "locked": 429,
    "plan": 500,
    "disk": 507,
}


class RefusalError(Exception):
    """``error`` names the cause for the page's code, and ``message`` explains it to a person."""

    def __init__(self, error: str, message: str, **more: object) -> None:
        super().__init__(message)
        self.status = _STATUS[error]
        self.reply = {"error": error, "message": message, **more}
