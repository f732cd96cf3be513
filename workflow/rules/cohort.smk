# Who is in the study. Every later job is planned from this one checkpoint.
from neurokan.cohort.listing import images_root
from planning.digests import content_digest, listing_digest
from planning.records import read_current

PHANTOM_TABLE = "phantom/scans.tsv"
IMAGES = Path(settings["images"] or PHANTOM_TABLE)
CLINICAL = settings["clinical"]


rule phantom:
    """Generating synthetic heads"""
    output:
        directory("phantom/scans"),
        directory("phantom/truth"),
        table=PHANTOM_TABLE,
    log:
        "logs/phantom.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        call=call("phantom", settings=settings["phantom"]),
        files=named_files(with_threads=True),
    shell:
        JOB


progress.expect("phantom", seconds=5 + settings["phantom"]["subjects_per_class"])


def cohort_sources():
    """What the cohort is made from, as digests: paths or times would re-run it for nothing."""
    try:
        images = listing_digest(IMAGES) if settings["images"] else None
    except InputError as error:
        sys.exit(str(error))
    return [images, CLINICAL and content_digest(Path(CLINICAL))]


checkpoint index_cohort:
    """Reading the cohort"""
    input:
        [] if settings["images"] else rules.phantom.output,
    output:
        index_file="work/cohort.json",
        scans="cohort/scans.tsv",
        excluded="cohort/excluded.tsv",
    log:
        "logs/cohort.log",
    conda:
        ENVIRONMENT
    params:
        call=call("cohort", tasks=settings["tasks"]),
        sources=cohort_sources(),
        files=named_files(images=IMAGES, clinical=CLINICAL),
    shell:
        JOB


rule cohort:
    localrule: True
    input:
        rules.index_cohort.output,


def cohort_index():
    return read_current(checkpoints.index_cohort.get().output.index_file)


def scan_source(wildcards):
    return images_root(IMAGES) / cohort_index()["scans"][wildcards.scan]["image"]
