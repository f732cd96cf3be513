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
    group:
        EXTRACTION_GROUP
    resources:
        **needs(**EXTRACTION_NEEDS),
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
    group:
        "scans"
    resources:
        **needs(mb=600, seconds=4),
    params:
        call=scan_call("normalise", correct_bias=PREPROCESS["correct_bias"]),
        files=named_files(),
    shell:
        JOB
