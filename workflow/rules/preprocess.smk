# From each scan to a cached volume. A job's declared output is its record, which exists even for a bad
# scan; the images that it wrote are listed in it.
from planning.digests import source_digest, weights_digest
from planning.tools import missing_tools

DERIVATIVES = "preprocessed"
BRAIN_RECORD = "work/brains/{scan}.json"
SCAN_RECORD = "work/scans/{scan}.json"
WEIGHTS_LINK = "work/hd-bet"
PREPROCESS = settings["preprocess"]
HD_BET = PREPROCESS["extractor"] == "hd-bet" and PREPROCESS["engine"] != "none"


def require_tools():
    if missing := missing_tools(PREPROCESS["engine"], PREPROCESS["extractor"], IN_CONDA):
        progress.refuse("\n".join(missing))


TOOLS_UNCHECKED = False


def check_tools():
    """Before any job that preprocesses. Until the cohort is known, it may be slices, which need no tool."""
    global TOOLS_UNCHECKED
    jobs = list(workflow.dag.needrun_jobs())
    if any(job.is_checkpoint for job in jobs) and settings["images"]:
        TOOLS_UNCHECKED = True
    elif any(job.is_checkpoint or "scan" in job.wildcards_dict for job in jobs):
        if {job.name for job in workflow.dag.targetjobs} != {"cohort"}:
            require_tools()


def candidates(wildcards):
    return cohort_index()["scans"][wildcards.scan]["candidates"]


def scan_digest(wildcards):
    return PLANNING and [source_digest(source, images_root(IMAGES)) for source in candidates(wildcards)]


def scan_call(script, **arguments):
    return call(script, scan=lambda wildcards: wildcards.scan, derivatives=DERIVATIVES, **arguments)


def scan_files(**others):
    """The root is looked up late: a synthetic study's folder does not exist at first."""
    return named_files(candidates=candidates, root=lambda _: images_root(IMAGES), **others)


# Either engine's extraction job is set up by these.
EXTRACTION_ENVIRONMENT = str(ROOT / "envs/hd-bet.yaml") if HD_BET else ENVIRONMENT
EXTRACTION_NEEDS = {"mb": 8000, "seconds": 120, "gpu": True} if HD_BET else {"mb": 1600, "seconds": 4}
EXTRACTION_THREADS = ALL_CORES if HD_BET else 1
# On a cluster a scan's jobs are submitted together, but those around HD-BET's must not hold its GPU.
HEAD_GROUP, EXTRACTION_GROUP = ("heads", "brains") if HD_BET else ("scans", "scans")
WEIGHTS = WEIGHTS_LINK if HD_BET else None
WEIGHTS_RECORD = ["work/hd-bet.json"] * HD_BET

if HD_BET:
    if not Path(WEIGHTS_LINK).exists():
        Path(WEIGHTS_RECORD[0]).unlink(missing_ok=True)

    rule fetch_weights:
        """Getting HD-BET's weights"""
        output:
            record=WEIGHTS_RECORD[0],
        log:
            "logs/fetch_weights.log",
        localrule: True
        conda:
            EXTRACTION_ENVIRONMENT
        resources:
            **needs(mb=1000, seconds=10),
        params:
            call=call("fetch_weights", named=PREPROCESS["hd_bet_weights"], link=WEIGHTS_LINK),
            content=PREPROCESS["hd_bet_weights"] and weights_digest(Path(PREPROCESS["hd_bet_weights"])),
            files=named_files(),
        shell:
            JOB


# Each defines STAGES, the records of one scan in order.
include: f"engines/{PREPROCESS['engine']}.smk"
