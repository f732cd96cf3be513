# The paper's preprocessing, as in fsl.yaml, and its label rule: MCI that is not seen to become Alzheimer's
# dementia within the horizon is stable, however short the follow-up. The report and metrics.tsv say so.
preprocess:
  engine: fsl
  extractor: hd-bet
cohort:
  other_mci: stable
  keep_reverters: true
