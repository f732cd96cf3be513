# Who is in the study. Every later job is planned from this one checkpoint.
from neurokan.cohort.listing import images_root
from planning.records import read_current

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
    params:
        call=call("phantom", settings=settings["phantom"]),
        files=named_files(with_threads=True),
    shell:
        JOB


progress.expect("phantom", seconds=5 + 3 * settings["phantom"]["subjects_per_class"])


def cohort_sources():
    """What the cohort is made from, as digests: paths or times would re-run it for nothing."""
    paths = settings["images"], settings["clinical"], settings["training"]["splits"]
    try:
        return [path and listing_digest(Path(path)) for path in paths]
    except InputError as error:
        sys.exit(str(error))


checkpoint index_cohort:
    """Reading the cohort"""
    input:
        [] if settings["images"] else rules.phantom.output,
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
    params:
        call=call(
            "cohort",
            tasks=settings["tasks"],
            rules=settings["cohort"],
            leave_out=settings["training"]["leave_out"],
            to_train=not BUNDLE,
        ),
        sources=cohort_sources(),
        files=named_files(images=IMAGES, clinical=settings["clinical"], splits=settings["training"]["splits"]),
    shell:
        JOB


rule cohort:
    localrule: True
    input:
        rules.index_cohort.output,


def cohort_index():
    return read_current(checkpoints.index_cohort.get().output.described)
