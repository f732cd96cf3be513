"""The record of each run. A job on a cluster reads its settings there, whatever was edited since."""

import os
import platform
import sys
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from neurokan import __version__
from neurokan.files import read_json, write_json
from planning.tools import fsl_version

_FOLDER = Path("logs/runs")
_CURRENT = "NEUROKAN_RUN"


def record_start(
    settings: dict[str, Any], cores: int, environment: str | None, slurm_job: str | None
) -> None:
    """`environment` is the conda file with the versions that jobs use, if they use one."""
    now = datetime.now(UTC)
    path = _FOLDER / f"{now:%Y%m%d-%H%M%S-%f}.json"
    versions = {"neurokan": __version__, "python": platform.python_version(), "fsl": fsl_version()}
    record = {
        "started": now.isoformat(timespec="seconds"),
        "ended": None,
        "command": sys.argv[1:],
        "settings": settings,
        "seeds": {section: settings[section]["seed"] for section in ("training", "phantom")},
        "versions": versions | dict(sorted((one.name, one.version) for one in distributions())),
        "conda": environment and Path(environment).read_text(),
        "platform": platform.platform(),
        "cores": cores,
        "slurm_job": slurm_job,
    }
    write_json(path, record)
    os.environ[_CURRENT] = str(path.absolute())


def current_run() -> Any:
    return read_json(Path(os.environ[_CURRENT]))


def record_end() -> None:
    ended = datetime.now(UTC).isoformat(timespec="seconds")
    write_json(Path(os.environ[_CURRENT]), current_run() | {"ended": ended})


def broken_off_run() -> Any:
    """The last run's record, unless it came to a good end."""
    last = max(_FOLDER.glob("[0-9]*.json"), default=None)
    return record if last and not (record := read_json(last))["ended"] else None
