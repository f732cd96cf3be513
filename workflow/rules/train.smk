# Splits, the training cache, one job for each fold, and the metrics.
from planning.estimates import training_seconds

TRAINING = settings["training"]
EXPERIMENT = "mpf-kansc"
RUN = "runs/{experiment}/{task}"
FOLD = RUN + "/fold-{fold}"


wildcard_constraints:
    experiment="[^/]+",
    task="[^/]+",
    fold=r"\d+",


def training_settings(*names):
    return {name: TRAINING[name] for name in names}


def fold_of(experiment, task, fold):
    return run_of(experiment, task)["folds"][int(fold) - 1]


def run_of(experiment, task):
    about = {"task": task, "classes": cohort_index()["tasks"][task]["classes"]}
    folds = [
        about | {"number": fold, "folder": FOLD.format(experiment=experiment, task=task, fold=fold)}
        for fold in range(1, TRAINING["folds"] + 1)
    ]
    return about | {"experiment": experiment, "folds": folds}


def runs(wildcards=None):
    index = cohort_index()
    if not index["tasks"]:
        progress.refuse(cohort_summary())
    return [run_of(EXPERIMENT, task) for task in index["tasks"]]


def of_every_run(pattern):
    return lambda _: [pattern.format(**run) for run in runs()]


def of_every_fold(*names):
    return lambda _: [f"{fold['folder']}/{name}" for run in runs() for fold in run["folds"] for name in names]


rule split:
    """Splitting subjects"""
    input:
        rules.qc_gate.output,
        index_file=rules.index_cohort.output.index_file,
        qc=rules.qc.output.table,
    output:
        splits="splits.tsv",
    log:
        "logs/split.log",
    conda:
        ENVIRONMENT
    params:
        call=call("split", **training_settings("folds", "validation_share", "seed")),
        files=named_files(),
    shell:
        JOB


rule stack_volumes:
    """Filling the training cache"""
    input:
        rules.qc_gate.output,
        qc=rules.qc.output.table,
    output:
        "work/volumes.json",
        volumes="work/volumes.npy",
    log:
        "logs/stack_volumes.log",
    conda:
        ENVIRONMENT
    threads: 8
    params:
        call=call("stack_volumes", **training_settings("voxel_mm")),
        files=named_files(with_threads=True),
    shell:
        JOB


rule train:
    """Training"""
    input:
        volumes=rules.stack_volumes.output.volumes,
        splits=rules.split.output.splits,
    output:
        [f"{FOLD}/{name}" for name in ("weights.safetensors", "history.tsv", "predictions.tsv", "about.json")],
    log:
        "logs/train/{experiment}/{task}/fold-{fold}.log",
    conda:
        ENVIRONMENT
    # Taking every core also keeps two folds from sharing a GPU.
    threads: workflow.cores or 1
    params:
        call=call("train", fold=lambda wildcards: fold_of(**wildcards), settings=TRAINING),
        files=named_files(),
    shell:
        JOB


def fold_seconds(job, epochs):
    scans = cohort_index()["scans"]
    record = Path(SCAN_RECORD.format(scan=next(iter(scans))))
    return training_seconds(len(scans) * epochs, record, TRAINING, job.threads)


progress.expect("train", seconds=lambda job: fold_seconds(job, TRAINING["epochs"] * (1 - 1 / TRAINING["folds"])))


rule metrics:
    """Scoring"""
    input:
        of_every_fold("predictions.tsv"),
        splits=rules.split.output.splits,
    output:
        table="metrics.tsv",
    log:
        "logs/metrics.log",
    conda:
        ENVIRONMENT
    params:
        call=call("metrics", runs=runs, caveat=lambda _: cohort_index()["caveat"]),
        files=named_files(),
    shell:
        JOB
