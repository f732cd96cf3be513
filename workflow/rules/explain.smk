# Maps of held-out scans: for MPF-KANSC ranked over atlas regions, for KARNet on a few slices.

REGION_FOLDER = "work/regions/{experiment}/{task}"
REGION_TABLES = ("regions", "laterality", "correlations")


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
    threads: ALL_CORES
    resources:
        **needs(mb=explaining_mb, seconds=lambda wildcards: pass_seconds(wildcards, 0.5 * tested_images(wildcards)), gpu=True),
    params:
        call=call("saliency", fold=lambda wildcards: fold_of(**wildcards), **training_settings("device")),
        files=named_files(),
    shell:
        JOB


rule rank_regions:
    """Ranking regions"""
    input:
        of_its_folds("saliency.npz", "predictions.tsv"),
        splits=rules.split.output.splits,
        volumes=rules.stack_volumes.output.volumes,
    output:
        f"{RUN}/saliency.nii.gz",
        **{name: f"{REGION_FOLDER}/{name}.tsv" for name in REGION_TABLES},
    log:
        "logs/rank_regions/{experiment}/{task}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1200, seconds=per_scan(10, 0.004)),
    params:
        call=call(
            "rank_regions",
            run=lambda wildcards: run_of(**wildcards),
            flipped=EXPERIMENTS[False][MPF_KANSC]["training"]["flip"],
        ),
        atlas=ATLAS_DIGESTS,
        files=named_files(**ATLAS),
    shell:
        JOB


rule regions:
    """Ranking regions"""
    input:
        *[of_every_run(f"{REGION_FOLDER}/{name}.tsv", only=[MPF_KANSC]) for name in REGION_TABLES],
    output:
        **{name: f"{name}.tsv" for name in REGION_TABLES},
    log:
        "logs/regions.log",
    conda:
        ENVIRONMENT
    localrule: True
    resources:
        **needs(mb=200, seconds=1),
    params:
        call=call("regions", folders=of_every_run(REGION_FOLDER, only=[MPF_KANSC])),
        files=named_files(),
    shell:
        JOB


rule examples:
    """Explaining"""
    input:
        of_its_folds("weights.safetensors", "about.json", "image_predictions.tsv"),
        stack=rules.stack_slices.output.stack,
        splits=rules.split.output.splits,
    output:
        f"{RUN}/examples.npz",
    log:
        "logs/examples/{experiment}/{task}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1200, seconds=7),
    params:
        call=call("examples", run=lambda wildcards: run_of(**wildcards)),
        files=named_files(),
    shell:
        JOB
