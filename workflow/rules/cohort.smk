# Who is in the study. Every later job is planned from this one checkpoint.
from neurokan.cohort.listing import images_root
from planning.records import read_cohort
from planning.unfinished import force_unfinished

PHANTOM_TABLE = "phantom/scans.tsv"
PHANTOM_IMAGES = "phantom/scans" if settings["phantom"]["layout"] == "adni" else PHANTOM_TABLE
IMAGES = Path(settings["images"] or PHANTOM_IMAGES)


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
    resources:
        **needs(mb=1000 + 700 * min(4, ALL_CORES), seconds=5 + 3 * settings["phantom"]["subjects_per_class"]),
    params:
        call=call("phantom", settings=settings["phantom"]),
        files=named_files(with_threads=True),
    shell:
        JOB


def cohort_sources():
    """What the cohort is made from, as digests: paths or times would re-run it for nothing."""
    paths = settings["images"], settings["clinical"], settings["training"]["splits"]
    try:
        return [path and listing_digest(Path(path)) for path in paths]
    except InputError as error:
        sys.exit(str(error))


def cohort_inputs(wildcards):
    force_unfinished(workflow)  # every plan passes through here
    return [] if settings["images"] else rules.phantom.output


checkpoint index_cohort:
    """Reading the cohort"""
    input:
        cohort_inputs,
    output:
        index_file="work/index.json",
        described="work/cohort.json",
        scans="cohort/scans.tsv",
        excluded="cohort/excluded.tsv",
        found="cohort/images.tsv",
    log:
        "logs/cohort.log",
    conda:
        ENVIRONMENT
    localrule: True
    resources:
        **needs(mb=2000, seconds=3),
    params:
        call=call(
            "cohort",
            tasks=settings["tasks"],
            rules=settings["cohort"],
            leave_out=settings["training"]["leave_out"],
            to_train=not BUNDLE,
        ),
        sources=PLANNING and cohort_sources(),
        files=named_files(images=IMAGES, clinical=settings["clinical"], splits=settings["training"]["splits"]),
    shell:
        JOB


rule cohort:
    localrule: True
    input:
        rules.index_cohort.output,


def cohort_index():
    return read_cohort((checkpoints.index_cohort.get() if PLANNING else rules.index_cohort).output.described)
