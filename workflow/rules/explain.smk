# Grad-CAM on each fold's held-out scans, then the ranking of atlas regions.


rule saliency:
    """Explaining"""
    input:
        f"{FOLD}/weights.safetensors",
        volumes=rules.stack_volumes.output.volumes,
        splits=rules.split.output.splits,
    output:
        f"{FOLD}/saliency.npz",
    log:
        "logs/saliency/{experiment}/{task}/fold-{fold}.log",
    conda:
        ENVIRONMENT
    threads: workflow.cores or 1
    params:
        call=call("saliency", fold=lambda wildcards: fold_of(**wildcards), **training_settings("device")),
        files=named_files(),
    shell:
        JOB


# A map costs about a third of a training pass.
progress.expect("saliency", seconds=lambda job: fold_seconds(job, 0.3 / TRAINING["folds"]))


rule regions:
    """Ranking regions"""
    input:
        of_every_fold("saliency.npz"),
        volumes=rules.stack_volumes.output.volumes,
    output:
        table="regions.tsv",
        maps=directory("saliency"),
    log:
        "logs/regions.log",
    conda:
        ENVIRONMENT
    params:
        call=call("regions", runs=runs),
        files=named_files(),
    shell:
        JOB


progress.expect("regions", seconds=6)
