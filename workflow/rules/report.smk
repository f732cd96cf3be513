# The report.

REPORTED = ["cohort", "preprocess", "model", "training", "transfer"] + ([] if settings["images"] else ["phantom"])


rule report:
    """Writing the report"""
    input:
        of_every_fold("predictions.tsv"),
        of_every_fold("history.tsv", "about.json", only=[MAIN]),
        of_every_run(f"{RUN}/saliency.nii.gz", only=[MAIN]),
        described=rules.index_cohort.output.described,
        scans=rules.index_cohort.output.scans,
        excluded=rules.index_cohort.output.excluded,
        qc=rules.qc.output.table,
        splits=rules.split.output.splits,
        metrics=rules.metrics.output.table,
        breakdowns=rules.metrics.output.breakdowns,
        differences=rules.metrics.output.differences,
        regions=rules.regions.output.table,
    output:
        report="report.html",
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    params:
        call=call("report", runs=runs, settings={key: settings[key] for key in REPORTED}),
        files=named_files(),
    shell:
        JOB


progress.expect("report", seconds=6)
