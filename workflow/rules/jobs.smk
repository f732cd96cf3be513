# The one way in which every rule calls its script.
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow"))
from planning.package import import_neurokan

import_neurokan()
from planning.jobs import JOB, call, launcher, named_files
from planning.progress import Progress

ENVIRONMENT = str(ROOT / "envs/neurokan.yaml")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
LAUNCH = launcher(IN_CONDA)
# On a cluster, each job reads this workflow again, only to run itself.
PLANNING = workflow.is_main_process

progress = Progress(workflow)
