"""What the Snakefile needs to plan and watch a run. It imports only what Snakemake brings."""
