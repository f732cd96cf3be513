# One job for each fold of each experiment, and the metrics.
from neurokan.config.experiments import SHARED
from planning.digests import code_digest, network_digest


def named(baselines):
    """A pattern for the experiments that are baselines, or for the others."""
    everything = (EXPERIMENTS[False] | EXPERIMENTS[True]).items()
    return "|".join(name for name, one in everything if (one["network"] in BASELINES) == baselines) or "/"


PREDICTIONS = ("predictions.tsv", "image_predictions.tsv")


def recipe(wildcards):
    """What the splits already say is left out, as are paths."""
    own = experiment_of(wildcards)
    training = {name: value for name, value in own["training"].items() if name not in SHARED}
    model = {"karnet": own["karnet"] | {"weights": None}} if own["network"] == KARNET else {"model": own["model"]}
    return {"network": own["network"], **model, "training": training}


def stack_of(experiment):
    return str(rules.stack_slices.output.stack if experiment["slices"] else rules.stack_volumes.output.volumes)


def pretrained(wildcards):
    own = experiment_of(wildcards)
    names = own["karnet"]["backbone"].split("+") if own["network"] == KARNET else []
    return {name: PRETRAINED.format(backbone=name) for name in names}


def sources(wildcards):
    """The folds of the task that this one starts from, if that runs."""
    source = settings["transfer"].get(wildcards.task)
    return run_of(wildcards.experiment, source)["folds"] if source in cohort_index()["tasks"] else []


OWN_NETWORKS = [one for one in EXPERIMENTS[False].values() if one["network"] not in (MPF_KANSC, KARNET, *BASELINES)]


rule check_networks:
    """Checking your networks"""
    output:
        passed="work/networks.txt",
    log:
        "logs/check_networks.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=2000, seconds=3),
    params:
        call=call("check_networks"),
        content=lambda _: [[one["network"], network_digest(one)] for one in OWN_NETWORKS],
        files=named_files(networks=[[one["network"], one["folder"]] for one in OWN_NETWORKS]),
    shell:
        JOB


rule train:
    """Training"""
    input:
        lambda wildcards: [f"{fold['folder']}/weights.safetensors" for fold in sources(wildcards)],
        lambda wildcards: list(pretrained(wildcards).values()),
        stack=lambda wildcards: stack_of(experiment_of(wildcards)),
        splits=rules.split.output.splits,
    output:
        [f"{FOLD}/{name}" for name in ("weights.safetensors", "history.tsv", "about.json", *PREDICTIONS)],
    log:
        "logs/train/{experiment}/{task}/fold-{fold}.log",
    wildcard_constraints:
        experiment=named(baselines=False),
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        **needs(mb=training_mb, seconds=training_seconds, gpu=True),
    params:
        call=call("train", fold=lambda wildcards: fold_of(**wildcards), recipe=recipe, sources=sources),
        network=lambda wildcards: network_digest(experiment_of(wildcards)),
        files=named_files(
            folder=lambda wildcards: experiment_of(wildcards)["folder"],
            pretrained=pretrained,
            code=lambda wildcards: code_digest("train") + network_digest(experiment_of(wildcards)),
        ),
    shell:
        JOB


rule smooth_volumes:
    """Smoothing scans for the linear baseline"""
    input:
        volumes=rules.stack_volumes.output.volumes,
    output:
        "work/smoothed.json",
        smoothed="work/smoothed.npy",
    log:
        "logs/smooth_volumes.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=500, seconds=per_scan(2, 0.02)),
    params:
        call=call("smooth_volumes"),
        files=named_files(),
    shell:
        JOB


def features(wildcards):
    own = experiment_of(wildcards)
    if own["network"] == "covariates":
        return str(rules.index_cohort.output.scans)
    return stack_of(own) if own["slices"] else str(rules.smooth_volumes.output.smoothed)


rule baseline:
    """Fitting a baseline"""
    input:
        features=features,
        splits=rules.split.output.splits,
    output:
        [f"{FOLD}/{name}" for name in PREDICTIONS],
    log:
        "logs/baseline/{experiment}/{task}/fold-{fold}.log",
    wildcard_constraints:
        experiment=named(baselines=True),
    conda:
        ENVIRONMENT
    group:
        "baselines"
    resources:
        **needs(mb=per_scan(500, 0.17), seconds=per_scan(3, 0.006)),
    params:
        call=call(
            "baseline",
            fold=lambda wildcards: fold_of(**wildcards),
            network=lambda wildcards: experiment_of(wildcards)["network"],
            slices=lambda wildcards: experiment_of(wildcards)["slices"],
        ),
        files=named_files(),
    shell:
        JOB


rule metrics:
    """Scoring"""
    input:
        of_every_fold(*PREDICTIONS),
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
    resources:
        **needs(mb=per_scan(400, 0.05), seconds=lambda _: len(runs()) * TRAINING["repeats"] * 2),
    params:
        call=call("metrics", runs=runs, caveat=caveat),
        files=named_files(),
    shell:
        JOB


rule slice_metrics:
    """Scoring"""
    input:
        of_every_fold("image_predictions.tsv"),
        splits=rules.split.output.splits,
    output:
        table="slice_metrics.tsv",
    log:
        "logs/slice_metrics.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=per_scan(400, 0.05), seconds=2),
    params:
        call=call("slice_metrics", runs=runs, caveat=caveat),
        files=named_files(),
    shell:
        JOB
