# Volumes that are already in MNI space.
STAGES = [SCAN_RECORD]


rule take_registered:
    """Checking volumes"""
    output:
        record=SCAN_RECORD,
    log:
        "logs/take_registered/{scan}.log",
    conda:
        ENVIRONMENT
    group:
        "scans"
    resources:
        **needs(mb=1000, seconds=1.5),
    params:
        call=scan_call("take_registered"),
        source=scan_digest,
        files=scan_files(brain_record=lambda wildcards: BRAIN_RECORD.format(**wildcards)),
    shell:
        JOB
