"""What a plugin raises to say whose fault a failure is. Any other exception counts as Broken."""


class Error(Exception):
    status = 3

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(message)
        self.fix = fix


class BadInput(Error):
    """A file that the user gave is wrong. Begin the message with "FILE:LINE: "."""

    status = 1


class BadSetting(BadInput):
    """A setting is wrong. wfcore adds the matrix file and the line."""

    def __init__(self, setting: str, message: str, fix: str = "") -> None:
        super().__init__(message, fix)
        self.setting = setting


class Refused(Error):
    """The real system said no, so the episode fails."""

    status = 2


class Broken(Error):
    """The machinery is down, so the episode is an error and has no reward."""

    status = 3


class Unsupported(Error):
    """The same as not having the method. From `create`, it means that the image does not exist."""

    status = 4

    def __init__(self, message: str = "not supported", fix: str = "") -> None:
        super().__init__(message, fix)
