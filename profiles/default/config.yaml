# Snakemake reads this profile unless --workflow-profile names another.

# An environment's identity includes its place, so one place serves every clone and output folder.
conda-prefix: ~/.cache/neurokan/conda
rerun-incomplete: true
scheduler: greedy
# qc.tsv and splits.tsv pass the default of 1 MB in large cohorts; unchanged, they should re-run nothing.
max-checksum-file-size: 50MB
