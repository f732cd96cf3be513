# The main model of each task, packed for `predict`.
from types import SimpleNamespace

from neurokan.config.bundle import PREPROCESSING


def bundles(wildcards):
    return [f"models/{task}" for task in cohort_index()["tasks"]]


def main_of(wildcards):
    return SimpleNamespace(experiment=next(iter(experiments_here())), task=wildcards.task)


def main_run(wildcards):
    return run_of(**vars(main_of(wildcards)))


def origin(wildcards):
    tasks, chain = cohort_index()["tasks"], [wildcards.task]
    while (source := settings["transfer"].get(chain[-1])) in tasks:
        chain.append(source)
    return {
        # With the labels that this study happened to lack.
        "class_of": {
            label: of
            for label, of in (settings["tasks"].get(chain[0], {}) | tasks[chain[0]]["class_of"]).items()
            if of in tasks[chain[0]]["classes"]
        },
        "cohort": {name: value for name, value in settings["cohort"].items() if name != "keep_withdrawn"},
        "preparation": {name: PREPROCESS[name] for name in PREPROCESSING} | training_settings("voxel_mm", "scaling"),
        "earlier_tasks": chain[1:],
    }


rule bundle:
    """Packing the model"""
    input:
        lambda wildcards: of_its_folds("weights.safetensors", "about.json", *PREDICTIONS)(vars(main_of(wildcards))),
        stack=lambda wildcards: stack_of(main_run(wildcards)),
        qc=rules.qc.output.table,
        splits=rules.split.output.splits,
    output:
        folder=directory("models/{task}"),
    log:
        "logs/bundle/{task}.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        **needs(
            mb=lambda wildcards: explaining_mb(main_of(wildcards)),
            seconds=lambda wildcards: pass_seconds(main_of(wildcards), 0.2 * task_images(main_of(wildcards))),
            gpu=True,
        ),
    params:
        call=call("bundle", run=main_run, origin=origin, caveat=caveat, **training_settings("device")),
        files=named_files(),
    shell:
        JOB
