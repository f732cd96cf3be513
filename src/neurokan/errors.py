"""The two faults that are not bugs. Any other exception fails its job with a traceback."""


class InputError(Exception):
    """The study cannot go on. The message names the file or setting, the cause and what to do."""


class ScanError(Exception):
    """One scan is unusable. That is a result: the reason is recorded and the other scans go on."""
