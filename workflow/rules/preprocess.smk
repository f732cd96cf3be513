# From each scan to a cached volume. A job's declared output is its record, which exists even for a bad
# scan; the files under preprocessed/ are listed in it.
from planning.digests import source_digest
from planning.outcome import cohort_summary
from planning.records import forget_incomplete

DERIVATIVES = "preprocessed"
BRAIN_RECORD = "work/brains/{scan}.json"
SCAN_RECORD = "work/scans/{scan}.json"


def candidates(wildcards):
    return cohort_index()["scans"][wildcards.scan]["candidates"]


def scan_digest(wildcards):
    return [source_digest(source, images_root(IMAGES)) for source in candidates(wildcards)]


def scan_call(script):
    return call(script, scan=lambda wildcards: wildcards.scan, derivatives=DERIVATIVES)


if settings["preprocess"]["engine"] == "builtin":

    rule extract_brain:
        """Preprocessing"""
        output:
            record=BRAIN_RECORD,
        log:
            "logs/extract_brain/{scan}.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=2500,
        params:
            call=scan_call("extract_brain"),
            source=scan_digest,
            files=named_files(candidates=candidates, root=images_root(IMAGES)),
        shell:
            JOB

    rule normalise:
        """Preprocessing"""
        input:
            brain_record=BRAIN_RECORD,
        output:
            record=SCAN_RECORD,
        log:
            "logs/normalise/{scan}.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
        params:
            call=scan_call("normalise"),
            files=named_files(),
        shell:
            JOB

    progress.expect("extract_brain", seconds=6)
    progress.expect("normalise", seconds=5)

else:

    rule take_registered:
        """Checking volumes"""
        output:
            record=SCAN_RECORD,
        log:
            "logs/take_registered/{scan}.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
        params:
            call=scan_call("take_registered"),
            source=scan_digest,
            files=named_files(
                candidates=candidates,
                root=images_root(IMAGES),
                brain_record=lambda wildcards: BRAIN_RECORD.format(**wildcards),
            ),
        shell:
            JOB

    progress.expect("take_registered", seconds=1.5)


def scan_records(wildcards):
    if not (scans := list(cohort_index()["scans"])):
        progress.refuse(cohort_summary())
    for scan in scans:
        forget_incomplete(Path(BRAIN_RECORD.format(scan=scan)), Path(SCAN_RECORD.format(scan=scan)))
    return expand(SCAN_RECORD, scan=scans)


rule qc:
    """Collecting QC"""
    input:
        scan_records,
        index_file=rules.index_cohort.output.index_file,
    output:
        table=f"{DERIVATIVES}/qc.tsv",
        description=f"{DERIVATIVES}/dataset_description.json",
    log:
        "logs/qc.log",
    conda:
        ENVIRONMENT
    params:
        call=call("qc", record_pattern=SCAN_RECORD),
        files=named_files(),
    shell:
        JOB


rule preprocess:
    localrule: True
    input:
        rules.qc.output,
