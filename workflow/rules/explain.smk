# Grad-CAM of the main model on each fold's held-out scans, then the ranking of atlas regions.


rule saliency:
    """Explaining"""
    input:
        f"{FOLD}/weights.safetensors",
        f"{FOLD}/about.json",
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


progress.expect("saliency", seconds=lambda job: fold_seconds(job, trained=False))


rule rank_regions:
    """Ranking regions"""
    input:
        lambda wildcards: [f"{fold['folder']}/saliency.npz" for fold in run_of(**wildcards)["folds"]],
        volumes=rules.stack_volumes.output.volumes,
    output:
        f"{RUN}/saliency.nii.gz",
        table="work/regions/{experiment}/{task}.tsv",
    log:
        "logs/rank_regions/{experiment}/{task}.log",
    conda:
        ENVIRONMENT
    params:
        call=call("rank_regions", run=lambda wildcards: run_of(**wildcards)),
        files=named_files(),
    shell:
        JOB


progress.expect("rank_regions", seconds=6)


RANKINGS = of_every_run(str(rules.rank_regions.output.table), only=[MAIN])


rule regions:
    """Ranking regions"""
    input:
        RANKINGS,
    output:
        table="regions.tsv",
    log:
        "logs/regions.log",
    conda:
        ENVIRONMENT
    params:
        call=call("regions", rankings=RANKINGS),
        files=named_files(),
    shell:
        JOB
