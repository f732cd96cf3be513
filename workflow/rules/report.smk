# The report.

REPORTED = ["cohort", "preprocess", "slices", "transfer"] + ([] if settings["images"] else ["phantom"])


def reported_settings(wildcards):
    """Those of the main model, and KARNet's where it runs beside that."""
    main, *_ = experiments_here().values()
    own = {"model": main["model"], "karnet": experiments_here().get(KARNET, main)["karnet"], "training": main["training"]}
    return {key: settings[key] for key in REPORTED} | own | {"explain": {"atlas": ATLAS["atlas"] and "own"}}


def tables_by_kind(wildcards):
    regions = dict(rules.regions.output.items()) if MPF_KANSC in experiments_here() else {}
    has_slices = any(run["slices"] for run in runs())
    return regions | ({"slice_metrics": rules.slice_metrics.output.table} if has_slices else {})


rule report:
    """Writing the report"""
    input:
        unpack(tables_by_kind),
        of_every_fold(*PREDICTIONS),
        of_every_fold("history.tsv", "about.json", only=[MPF_KANSC, KARNET]),
        of_every_run(f"{RUN}/saliency.nii.gz", only=[MPF_KANSC]),
        of_every_run(f"{RUN}/examples.npz", only=[KARNET]),
        described=rules.index_cohort.output.described,
        scans=rules.index_cohort.output.scans,
        excluded=rules.index_cohort.output.excluded,
        qc=rules.qc.output.table,
        splits=rules.split.output.splits,
        metrics=rules.metrics.output.table,
        breakdowns=rules.metrics.output.breakdowns,
        differences=rules.metrics.output.differences,
    output:
        report="report.html",
        folder=directory("report-files"),
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1500, seconds=25),
    params:
        call=call("report", runs=runs, settings=reported_settings),
        atlas=ATLAS_DIGESTS,
        files=named_files(**ATLAS),
    shell:
        JOB
