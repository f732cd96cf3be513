# What each job asks of the machine or the cluster.
import math
import shutil
from functools import partial

import psutil
from snakemake.exceptions import IncompleteCheckpointException
from snakemake.utils import available_cpu_count

ON_CLUSTER = not PLANNING or workflow.resource_settings.nodes is not None
SLURM = settings["slurm"]
DEVICE = settings["training"]["device"]
HAS_GPU = SLURM["gpu_partition"] if ON_CLUSTER else shutil.which("nvidia-smi")
USES_GPU = DEVICE == "cuda" or (DEVICE == "auto" and bool(HAS_GPU))
SLOWNESS, START_SECONDS, LONGEST_MINUTES = 3, 180, 24 * 60
SNAKEMAKE_MB = 400 * ON_CLUSTER  # a node runs it twice around the job

if not PLANNING:
    # The node may have more cores than the job was given.
    workflow.register_resource("_cores", current_run()["cores"])
elif not ON_CLUSTER:
    # More jobs than the machine has cores, memory or GPUs for would only slow each other or be killed.
    workflow.register_resource("_cores", min(workflow.cores or 1, available_cpu_count()))
    for name, limit in {"mem_mb": int(psutil.virtual_memory().total * 0.7 / 1e6), "gpu": 1}.items():
        if name not in workflow.global_resources:
            workflow.register_resource(name, limit)
ALL_CORES = workflow.cores or 1


def lighten_scheduler():
    """Both defaults take time in the square of the cohort.

    The limit on jobs a second leaves a timer behind for each finished job, and each turn weighs every ready job.
    """
    workflow.scheduler.job_rate_limiter = None
    workflow.scheduler.subsample = max(16, workflow.resource_settings.nodes or ALL_CORES)


def placement(gpu):
    gpu = gpu and USES_GPU
    partition = SLURM["gpu_partition" if gpu else "partition"] or SLURM["partition"]
    wanted = {"gpu": int(gpu), "slurm_account": SLURM["account"], "slurm_partition": partition}
    return {name: value for name, value in wanted.items() if value}


def amount(value, wildcards):
    try:
        return value(wildcards) if callable(value) else value
    except IncompleteCheckpointException:  # Snakemake asks before the cohort is known, and again after
        return 1


def needs(mb, seconds, gpu=False):
    """The resources of the rule being declared, from one job's measured peak memory and time.

    Each is a number or a function of the wildcards. A retry asks for twice as much, then three times.
    """
    mb_of, seconds_of = partial(amount, mb), partial(amount, seconds)
    progress.pace.expect(seconds_of)

    def mem_mb(wildcards, attempt):
        return attempt * math.ceil(mb_of(wildcards)) + SNAKEMAKE_MB

    def runtime(wildcards, attempt):
        return min(LONGEST_MINUTES, attempt * math.ceil((START_SECONDS + SLOWNESS * seconds_of(wildcards)) / 60))

    return {"mem_mb": mem_mb} | ({"runtime": runtime} if ON_CLUSTER else {}) | placement(gpu)


def per_scan(base, each):
    """For a job that gathers over the cohort's scans or slices."""
    return lambda _: base + each * len(cohort_index()["scans"])
