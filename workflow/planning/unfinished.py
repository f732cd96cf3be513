"""Make up for jobs that failed or were killed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from neurokan.config.folders import WRITTEN
from neurokan.files import SCRATCH_PREFIX


class _Unfinished(set[str]):
    """Stands in for the files that Snakemake is told to make again, and adds those never finished."""

    persistence: Any

    def isdisjoint(self, outputs: Iterable[Any]) -> bool:
        # A failed job is recorded like any other, but loses its outputs. A user may delete a training cache.
        present = all(name.endswith(".npy") or Path(name).exists() for name in outputs)
        recorded = present and all(map(self.persistence.metadata, outputs))
        killed = self.persistence._filter_incomplete_keys(outputs)
        return recorded and not killed and super().isdisjoint(outputs)


def force_unfinished(workflow: Any) -> None:
    """Call this as planning begins.

    Left alone, Snakemake would pass over a failed job while the results of an earlier run lie downstream of
    it, and after a checkpoint it would trust the outputs of a killed one.
    """
    workflow.dag.forcefiles = _Unfinished(workflow.dag.forcefiles)
    workflow.dag.forcefiles.persistence = workflow.persistence


def remove_scratch_files() -> None:
    """Those of killed jobs, which can be as large as the training cache."""
    pattern = f"{SCRATCH_PREFIX}*"
    for path in [*Path().glob(pattern), *(path for name in WRITTEN for path in Path(name).rglob(pattern))]:
        path.unlink()
