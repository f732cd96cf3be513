# The main model of each task, packed for `predict`.
from neurokan.config.folders import CARD


def bundles(wildcards):
    return [f"models/{task}/{CARD}" for task in cohort_index()["tasks"]]


def main_run(wildcards):
    """Its first repeat."""
    run = run_of(next(iter(experiments_here())), wildcards.task)
    return run | {"folds": run["folds"][: folds_in_a_repeat(wildcards.task)]}


rule bundle:
    """Packing the model"""
    input:
        lambda wildcards: [
            f"{fold['folder']}/{name}" for fold in main_run(wildcards)["folds"] for name in ("weights.safetensors", "about.json")
        ],
        stack=lambda wildcards: stack_of(main_run(wildcards)),
        index_file=rules.index_cohort.output.index_file,
        qc=rules.qc.output.table,
        splits=rules.split.output.splits,
        metrics=rules.metrics.output.table,
    output:
        card=f"models/{{task}}/{CARD}",
    log:
        "logs/bundle/{task}.log",
    conda:
        ENVIRONMENT
    threads: workflow.cores or 1
    params:
        call=call(
            "bundle",
            run=main_run,
            preparation={name: PREPROCESS[name] for name in ("engine", "extractor")} | training_settings("voxel_mm", "scaling"),
            **training_settings("device"),
        ),
        files=named_files(),
    shell:
        JOB
