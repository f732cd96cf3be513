# The built-in engine. Starting a job costs more than most steps, so there are only two.
STAGES = [BRAIN_RECORD, SCAN_RECORD]


rule extract_brain:
    """Preprocessing"""
    input:
        WEIGHTS_RECORD,
    output:
        record=BRAIN_RECORD,
    log:
        "logs/extract_brain/{scan}.log",
    conda:
        EXTRACTION_ENVIRONMENT
    threads: EXTRACTION_THREADS
    resources:
        mem_mb=EXTRACTION_MB,
    params:
        call=scan_call("extract_brain", weights=WEIGHTS),
        source=scan_digest,
        files=scan_files(),
    shell:
        JOB


rule normalise:
    """Preprocessing"""
    input:
        earlier=BRAIN_RECORD,
    output:
        record=SCAN_RECORD,
    log:
        "logs/normalise/{scan}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=600,
    params:
        call=scan_call("normalise"),
        files=named_files(),
    shell:
        JOB


progress.expect("extract_brain", seconds=EXTRACTION_SECONDS)
progress.expect("normalise", seconds=4)
