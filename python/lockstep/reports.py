"""What a command found."""


class Report:
    """The JSON report of `run`, `check` or `estimate`."""
