# neurokan: scans in, one report out. docs/architecture.md explains the layers.
from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/jobs.smk"


configfile: ROOT / "config/config.yaml"


include: "workflow/rules/settings.smk"
include: "workflow/rules/hooks.smk"
include: "workflow/rules/resources.smk"
include: "workflow/rules/cohort.smk"
include: "workflow/rules/preprocess.smk"
include: "workflow/rules/qc.smk"


if BUNDLE:

    include: "workflow/rules/predict.smk"

else:

    include: "workflow/rules/runs.smk"
    include: "workflow/rules/workload.smk"
    include: "workflow/rules/inputs.smk"
    include: "workflow/rules/train.smk"
    include: "workflow/rules/explain.smk"
    include: "workflow/rules/report.smk"
    include: "workflow/rules/bundle.smk"


rule all:
    default_target: True
    localrule: True
    input:
        "report.html",
        [] if BUNDLE else bundles,
        rules.check_networks.output if not BUNDLE and OWN_NETWORKS else [],  # which fails before the long jobs
