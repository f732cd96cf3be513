"""One run at a time in an output folder. Unlike Snakemake's lock, this one ends with its process."""

import errno
import fcntl
import os
import shutil
import threading
from pathlib import Path

_HELD_BY = "NEUROKAN_LOCK_HOLDER"
_LOCK = Path("work/lock")
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def claim_folder() -> bool:
    """Hold the current folder until this process ends. False if another run does."""
    _LOCK.parent.mkdir(exist_ok=True)
    lock = os.open(_LOCK, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno in _NO_LOCKS:  # as on Lustre mounted without them; Snakemake's own lock stands in
            return True
        raise
    shutil.rmtree(".snakemake/locks", ignore_errors=True)
    os.environ[_HELD_BY] = str(os.getpid())
    return True


def exit_with_run() -> None:
    """In a job. If it outlived a killed run, it could overwrite what the next one makes."""

    def wait() -> None:
        fcntl.flock(os.open(_LOCK, os.O_RDONLY), fcntl.LOCK_SH)
        os._exit(1)

    if _HELD_BY in os.environ:
        threading.Thread(target=wait, daemon=True).start()


def release_job() -> None:
    """On a cluster's node, which may not see the run's lock. The next run cancels such jobs instead."""
    os.environ.pop(_HELD_BY, None)
