# The report.

REPORTED = ["cohort", "preprocess", "training"] + ([] if settings["images"] else ["phantom"])


rule report:
    """Writing the report"""
    input:
        of_every_fold("predictions.tsv", "history.tsv", "about.json"),
        of_every_run(f"{RUN}/saliency.nii.gz"),
        index_file=rules.index_cohort.output.index_file,
        scans=rules.index_cohort.output.scans,
        excluded=rules.index_cohort.output.excluded,
        qc=rules.qc.output.table,
        splits=rules.split.output.splits,
        metrics=rules.metrics.output.table,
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
