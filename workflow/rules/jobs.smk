# The one way in which every rule calls its script, and how a run is scheduled and shown.
import sys
from pathlib import Path

import psutil
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import available_cpu_count

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow"))
from planning.package import import_neurokan

import_neurokan()
from planning.jobs import JOB, call, launcher, named_files
from planning.progress import Progress

ENVIRONMENT = str(ROOT / "envs/neurokan.yaml")
IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
LAUNCH = launcher(IN_CONDA)

if workflow.is_main_process and workflow.resource_settings.nodes is None:
    # On this machine, more jobs than it has cores or memory for would only slow each other or be killed.
    workflow.register_resource("_cores", min(workflow.cores or 1, available_cpu_count()))
    if "mem_mb" not in workflow.global_resources:
        workflow.register_resource("mem_mb", int(psutil.virtual_memory().total * 0.7 / 1e6))

progress = Progress(workflow)


onstart:
    check_tools()
    progress.start()


onsuccess:
    progress.finish()
    progress.print_outcome()


onerror:
    progress.finish()
