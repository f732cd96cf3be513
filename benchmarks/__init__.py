"""Benchmarks, run from the root of a clone. Some start jobs as the workflow does, so they need its code."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "workflow"))
