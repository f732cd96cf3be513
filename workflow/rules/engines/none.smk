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
    resources:
        mem_mb=1000,
    params:
        call=scan_call("take_registered"),
        source=scan_digest,
        files=scan_files(brain_record=lambda wildcards: BRAIN_RECORD.format(**wildcards)),
    shell:
        JOB


progress.expect("take_registered", seconds=1.5)
