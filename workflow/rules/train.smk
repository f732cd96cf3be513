# Splits, the training cache, one job for each fold of each experiment, and the metrics.
from neurokan.config.experiments import SHARED
from planning.digests import network_digest
from planning.estimates import training_seconds


def named(baselines):
    """A pattern for the experiments that are baselines, or for the others."""
    return "|".join(name for name, one in EXPERIMENTS.items() if (one["network"] in BASELINES) == baselines) or "/"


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
        call=call("split", settings=training_settings("folds", "validation_share", "seed", "repeats", "shuffle_labels")),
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
        call=call("stack_volumes", **training_settings("voxel_mm", "scaling")),
        files=named_files(with_threads=True),
    shell:
        JOB


def recipe(wildcards):
    """What the splits already say is left out, as are paths."""
    own = EXPERIMENTS[wildcards.experiment]
    training = {name: value for name, value in own["training"].items() if name not in SHARED}
    return {"network": own["network"], "model": own["model"], "training": training}


def sources(wildcards):
    """The folds of the task that this one starts from, if that runs."""
    source = settings["transfer"].get(wildcards.task)
    return run_of(wildcards.experiment, source)["folds"] if source in cohort_index()["tasks"] else []


rule train:
    """Training"""
    input:
        lambda wildcards: [f"{fold['folder']}/weights.safetensors" for fold in sources(wildcards)],
        volumes=rules.stack_volumes.output.volumes,
        splits=rules.split.output.splits,
    output:
        [f"{FOLD}/{name}" for name in ("weights.safetensors", "history.tsv", "predictions.tsv", "about.json")],
    log:
        "logs/train/{experiment}/{task}/fold-{fold}.log",
    wildcard_constraints:
        experiment=named(baselines=False),
    conda:
        ENVIRONMENT
    # Taking every core also keeps two folds from sharing a GPU.
    threads: workflow.cores or 1
    params:
        call=call("train", fold=lambda wildcards: fold_of(**wildcards), recipe=recipe, sources=sources),
        network=lambda wildcards: network_digest(EXPERIMENTS[wildcards.experiment]),
        files=named_files(folder=lambda wildcards: EXPERIMENTS[wildcards.experiment]["folder"]),
    shell:
        JOB


def fold_seconds(job, trained):
    """For a pass over the fold's test scans, or for training on its others."""
    index, own = cohort_index(), EXPERIMENTS[job.wildcards.experiment]
    scans = sum(label in index["tasks"][job.wildcards.task]["class_of"] for label in index["labels"].values())
    tested = scans / folds_in_a_repeat(job.wildcards.task)
    passes = (scans - tested) * own["training"]["epochs"] if trained else 0.3 * tested
    record = Path(SCAN_RECORD.format(scan=next(iter(index["scans"]))))
    return training_seconds(passes * len(own["model"]["planes"]) / 3, record, TRAINING, job.threads)


progress.expect("train", seconds=lambda job: fold_seconds(job, trained=True))


rule voxel_kernel:
    """Comparing scans for the linear baseline"""
    input:
        volumes=rules.stack_volumes.output.volumes,
    output:
        kernel="work/voxel_kernel.npz",
    log:
        "logs/voxel_kernel.log",
    conda:
        ENVIRONMENT
    params:
        call=call("voxel_kernel"),
        files=named_files(),
    shell:
        JOB


def baseline_network(wildcards):
    return EXPERIMENTS[wildcards.experiment]["network"]


FEATURES = {"linear": rules.voxel_kernel.output.kernel, "covariates": rules.index_cohort.output.scans}


rule baseline:
    """Fitting a baseline"""
    input:
        features=lambda wildcards: str(FEATURES[baseline_network(wildcards)]),
        splits=rules.split.output.splits,
    output:
        f"{FOLD}/predictions.tsv",
    log:
        "logs/baseline/{experiment}/{task}/fold-{fold}.log",
    wildcard_constraints:
        experiment=named(baselines=True),
    conda:
        ENVIRONMENT
    params:
        call=call("baseline", fold=lambda wildcards: fold_of(**wildcards), network=baseline_network),
        files=named_files(),
    shell:
        JOB


rule metrics:
    """Scoring"""
    input:
        of_every_fold("predictions.tsv"),
        scans=rules.index_cohort.output.scans,
        splits=rules.split.output.splits,
    output:
        table="metrics.tsv",
        breakdowns="breakdowns.tsv",
        differences="differences.tsv",
    log:
        "logs/metrics.log",
    conda:
        ENVIRONMENT
    params:
        call=call("metrics", runs=runs, caveat=caveat),
        files=named_files(),
    shell:
        JOB
