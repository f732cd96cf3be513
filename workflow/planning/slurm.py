"""What SLURM's executor leaves to the workflow."""

import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

_FLAGS = {
    "slurm_account": "account",
    "slurm_partition": "partition",
    "gpu": "gpus",
    "_cores": "cpus-per-task",
}


def job_name(workflow: Any) -> str | None:
    """The executor gives all jobs of a run one random name."""
    return getattr(workflow.scheduler._executor, "run_uuid", None)


def refusal(resources: dict[str, Any]) -> str:
    """What SLURM has against a job with these. The executor drops that message for a group of jobs."""
    if not shutil.which("sbatch"):
        return "There is no sbatch here. Run this on the cluster's login node, or unset `slurm`."
    flags = [f"--{flag}={resources[name]}" for name, flag in _FLAGS.items() if name in resources]
    trial = subprocess.run(["sbatch", "--test-only", *flags, "--wrap=true"], capture_output=True, text=True)
    said = " ".join(trial.stderr.split())
    return f"SLURM refuses {' '.join(flags)}: {said}. Check the settings under `slurm`." * bool(
        trial.returncode
    )


def cancel_jobs_of(run: dict[str, Any]) -> None:
    """A killed run's jobs go on, and would write beside those of the next. In a copied folder they do not."""
    if run["slurm_job"] and Path(run["settings"]["out"]) == Path.cwd() and shutil.which("scancel"):
        named = f"--name={run['slurm_job']}"
        subprocess.run(["scancel", named], check=True)
        while subprocess.check_output(["squeue", "--noheader", named]):
            time.sleep(2)
