# snakemake --profile profiles/slurm, which adds to profiles/default. docs/cluster.md has the steps.
# Your account and partitions are the study's settings under `slurm`, so nothing here needs filling in.
executor: slurm
jobs: 100
# The most that one job asks for, and what the login node gives to reading the cohort and to downloads.
cores: 8
local-cores: 2
retries: 3
keep-going: true
latency-wait: 60
# Or `--resources runtime=N` would be a budget for all jobs together, not a limit for each.
set-resource-scopes:
  - runtime=local
# Scans, or baselines, in one submission.
group-components:
  heads: 24
  brains: 24
  scans: 24
  baselines: 20
# sacct hangs where a cluster keeps no accounts.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 20
