# Grad-CAM on held-out scans: for MPF-KANSC ranked over atlas regions, for KARNet on a few slices.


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


RANKINGS = of_every_run(str(rules.rank_regions.output.table), only=[MPF_KANSC])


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


rule examples:
    """Explaining"""
    input:
        lambda wildcards: [
            f"{fold['folder']}/{name}"
            for fold in run_of(**wildcards)["folds"]
            for name in ("weights.safetensors", "about.json", "image_predictions.tsv")
        ],
        stack=rules.stack_slices.output.stack,
        splits=rules.split.output.splits,
    output:
        f"{RUN}/examples.npz",
    log:
        "logs/examples/{experiment}/{task}.log",
    conda:
        ENVIRONMENT
    params:
        call=call("examples", run=lambda wildcards: run_of(**wildcards)),
        files=named_files(),
    shell:
        JOB
