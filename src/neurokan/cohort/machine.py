"""Tell the machine's faults from a file's. The first must fail the job, and never count against a scan."""

import errno
from pathlib import Path

NOT_THERE = (FileNotFoundError, NotADirectoryError, PermissionError)
# Libraries report damage without a number, and a damaged offset makes a seek invalid.
_ABOUT_THE_FILE = (None, errno.EINVAL, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)


def raise_machine_fault(error: BaseException | None) -> None:
    """If `error` is one, or a library made it of one, as `zipfile` does."""
    while error:
        unusual = isinstance(error, OSError) and error.errno not in _ABOUT_THE_FILE
        if isinstance(error, MemoryError) or (unusual and not isinstance(error, NOT_THERE)):
            raise error from None
        error = error.__context__


def require_free_space(folder: Path) -> None:
    """After a tool that says nothing of a full disk, and leaves its file cut short."""
    (folder / "probe").write_bytes(bytes(2**20))
