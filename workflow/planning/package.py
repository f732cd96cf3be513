"""Find the neurokan package that belongs to this workflow."""

import importlib
import sys
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = _ROOT / "workflow" / "scripts"
# A checkout keeps the package beside the workflow; a wheel keeps the workflow inside the package.
PACKAGE = _ROOT.parent if _ROOT.name == "_workflow" else _ROOT / "src" / "neurokan"


# In a job's log, this opens a message that is meant for the user.
EXPLAINED = "Cannot go on: "


def import_neurokan() -> None:
    """Import it from there, so that no installed copy can go stale, and let nothing beside it in."""
    sys.path.insert(0, str(PACKAGE.parent))
    importlib.import_module("neurokan")
    del sys.path[0]
