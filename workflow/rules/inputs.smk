# What training reads: the splits, the caches of volumes and of slices, and pretrained weights.
from planning.digests import backbone_digest

SLICES = settings["slices"]
PRETRAINED = "work/pretrained/{backbone}.safetensors"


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
    localrule: True
    resources:
        **needs(mb=per_scan(300, 0.01), seconds=2),
    params:
        call=call(
            "split",
            settings=training_settings("folds", "validation_share", "seed", "repeats", "shuffle_labels"),
            by_image=SLICES["split"] == "image",
        ),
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
    resources:
        **needs(mb=500 + 250 * min(8, ALL_CORES), seconds=per_scan(3, 0.14)),
    params:
        call=call("stack_volumes", **training_settings("voxel_mm", "scaling")),
        files=named_files(with_threads=True),
    shell:
        JOB


rule stack_slices:
    """Filling the training cache"""
    input:
        rules.qc_gate.output,
        index_file=rules.index_cohort.output.index_file,
        qc=rules.qc.output.table,
    output:
        "work/slices.json",
        stack="work/slices.npy",
    log:
        "logs/stack_slices.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=per_scan(400, 0.01), seconds=lambda _: 2 + 0.004 * slices_in_all()),
    params:
        call=call(
            "stack_slices",
            settings={name: value for name, value in SLICES.items() if name != "split"},
            **training_settings("scaling"),
        ),
        files=named_files(root=lambda _: images_root(IMAGES)),
    shell:
        JOB


BACKBONES_FOLDER = settings["karnet"]["weights"]


rule fetch_backbone:
    """Getting pretrained weights"""
    output:
        weights=PRETRAINED,
    log:
        "logs/fetch_backbone/{backbone}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=2500, seconds=10),
    params:
        call=call("fetch_backbone", name=lambda wildcards: wildcards.backbone),
        content=lambda wildcards: BACKBONES_FOLDER and backbone_digest(Path(BACKBONES_FOLDER), wildcards.backbone),
        files=named_files(folder=BACKBONES_FOLDER),
    shell:
        JOB
