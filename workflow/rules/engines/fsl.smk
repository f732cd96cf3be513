# The paper's chain, one rule for each tool.
from planning.tools import installed_fsl

FSL_ENVIRONMENT = ENVIRONMENT if installed_fsl() else str(ROOT / "envs/fsl.yaml")
CONVERTED, NECKLESS, UPRIGHT, REGISTERED, CORRECTED = (
    f"work/fsl/{step}/{{scan}}.json" for step in ("dcm2niix", "robustfov", "fslreorient2std", "flirt", "fast")
)
STAGES = [CONVERTED, NECKLESS, UPRIGHT, BRAIN_RECORD, REGISTERED, *[CORRECTED] * PREPROCESS["correct_bias"], SCAN_RECORD]


rule dcm2niix:
    """Converting"""
    output:
        record=CONVERTED,
    log:
        "logs/dcm2niix/{scan}.log",
    conda:
        ENVIRONMENT
    group:
        HEAD_GROUP
    resources:
        **needs(mb=1000, seconds=2),
    params:
        call=call("convert"),
        source=scan_digest,
        files=scan_files(),
    shell:
        JOB


rule robustfov:
    """Removing the neck"""
    input:
        earlier=CONVERTED,
    output:
        record=NECKLESS,
    log:
        "logs/robustfov/{scan}.log",
    conda:
        FSL_ENVIRONMENT
    group:
        HEAD_GROUP
    resources:
        **needs(mb=1000, seconds=6),
    params:
        call=scan_call("robustfov"),
        files=named_files(),
    shell:
        JOB


rule fslreorient2std:
    """Reorienting"""
    input:
        earlier=NECKLESS,
    output:
        record=UPRIGHT,
    log:
        "logs/fslreorient2std/{scan}.log",
    conda:
        FSL_ENVIRONMENT
    group:
        HEAD_GROUP
    resources:
        **needs(mb=1000, seconds=3),
    params:
        call=call("reorient"),
        files=named_files(),
    shell:
        JOB


rule strip_skull:
    """Extracting the brain"""
    input:
        WEIGHTS_RECORD,
        earlier=UPRIGHT,
    output:
        record=BRAIN_RECORD,
    log:
        "logs/strip_skull/{scan}.log",
    conda:
        EXTRACTION_ENVIRONMENT
    threads: EXTRACTION_THREADS
    group:
        EXTRACTION_GROUP
    resources:
        **needs(**EXTRACTION_NEEDS),
    params:
        call=scan_call("strip_skull", weights=WEIGHTS),
        files=named_files(),
    shell:
        JOB


rule flirt:
    """Registering"""
    input:
        earlier=BRAIN_RECORD,
    output:
        record=REGISTERED,
    log:
        "logs/flirt/{scan}.log",
    conda:
        FSL_ENVIRONMENT
    group:
        "scans"
    resources:
        **needs(mb=1000, seconds=35),
    params:
        call=call("flirt"),
        files=named_files(),
    shell:
        JOB


rule fast:
    """Correcting the bias field"""
    input:
        earlier=REGISTERED,
    output:
        record=CORRECTED,
    log:
        "logs/fast/{scan}.log",
    conda:
        FSL_ENVIRONMENT
    group:
        "scans"
    resources:
        **needs(mb=1500, seconds=110),
    params:
        call=call("fast"),
        files=named_files(),
    shell:
        JOB


rule crop:
    """Cropping"""
    input:
        earlier=STAGES[-2],
    output:
        record=SCAN_RECORD,
    log:
        "logs/crop/{scan}.log",
    conda:
        ENVIRONMENT
    group:
        "scans"
    resources:
        **needs(mb=600, seconds=2),
    params:
        call=scan_call("crop"),
        files=named_files(),
    shell:
        JOB
