# The table of every scan's fate, and the gate that it must pass before training.
from planning.digests import slices_digest
from planning.outcome import cohort_summary
from planning.records import forget_incomplete

OVERRULES = settings["qc"]["overrules"]


def scan_records(wildcards):
    if not (scans := list(cohort_index()["scans"])):
        progress.refuse(cohort_summary())
    if cohort_index()["slices"]:
        return []
    if TOOLS_UNCHECKED:
        require_tools()
    for scan in scans * PLANNING:
        forget_incomplete(*(Path(stage.format(scan=scan)) for stage in STAGES))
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
    resources:
        **needs(mb=per_scan(300, 0.02), seconds=per_scan(1, 0.001)),
    params:
        call=call("qc", record_pattern=SCAN_RECORD, to_train=not BUNDLE),
        overrules=OVERRULES and listing_digest(Path(OVERRULES)),
        slices=lambda _: PLANNING and cohort_index()["slices"] and slices_digest(cohort_index()["scans"].values(), images_root(IMAGES)),
        files=named_files(overrules=OVERRULES, root=lambda _: images_root(IMAGES)),
    shell:
        JOB


rule preprocess:
    localrule: True
    input:
        rules.qc.output,


rule qc_gate:
    """Checking QC's failures"""
    input:
        index_file=rules.index_cohort.output.index_file,
        qc=rules.qc.output.table,
    output:
        passed="work/qc_gate.txt",
    log:
        "logs/qc_gate.log",
    conda:
        ENVIRONMENT
    localrule: True
    resources:
        **needs(mb=per_scan(300, 0.01), seconds=2),
    params:
        call=call("qc_gate", **{name: settings["qc"][name] for name in ("max_failed_share", "bias_p")}),
        files=named_files(),
    shell:
        JOB
