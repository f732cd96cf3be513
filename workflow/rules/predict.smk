# New scans through a model bundle, in place of training.
from neurokan.config.bundle import PREDICTING, read_card
from neurokan.files import write_text

write_text(Path(PREDICTING), "")


def bundles_kind(wildcards):
    """Asked for as an input, so that the wrong kind of images stops the run before they are preprocessed."""
    kinds = {False: "volumes (NIfTI or DICOM)", True: "slice images (JPEG or PNG)"}
    wanted = read_card(Path(BUNDLE))["network"] == "karnet"
    if cohort_index()["slices"] != wanted:
        progress.refuse(f"The model {BUNDLE} takes {kinds[wanted]}, but {IMAGES} holds {kinds[not wanted]}.")
    return []


rule predict:
    """Predicting"""
    input:
        bundles_kind,
        described=rules.index_cohort.output.described,
        scans=rules.index_cohort.output.scans,
        excluded=rules.index_cohort.output.excluded,
        found=rules.index_cohort.output.found,
        qc=rules.qc.output.table,
    output:
        "report.html",
        "predictions.tsv",
        "metrics.tsv",
        "breakdowns.tsv",
        directory("pages"),
        directory("report-files"),
    log:
        "logs/predict.log",
    conda:
        ENVIRONMENT
    threads: ALL_CORES
    resources:
        **needs(mb=6000, seconds=lambda _: 8 + len(cohort_index()["scans"]) * (0.3 if cohort_index()["slices"] else 8), gpu=True),
    params:
        call=call("predict", tasks=settings["tasks"], device=settings["training"]["device"]),
        content=[weights_digest(Path(BUNDLE)), *ATLAS_DIGESTS],
        files=named_files(bundle=BUNDLE, root=lambda _: images_root(IMAGES), **ATLAS),
    shell:
        JOB
