# The paper's label rule: MCI that is not seen to become Alzheimer's dementia within the horizon is stable,
# however short the follow-up. The report and metrics.tsv say so.
cohort:
  other_mci: stable
  keep_reverters: true
