# The study that `snakemake` runs. Fill in `images`.
# An ADNI, OASIS or BIDS download, a folder of scans, or a table of subject, image and label.
images: null
# A table or a folder of tables: ADNI's, OASIS's, or your own with the columns subject and label.
clinical: null
# The folder that the run writes.
out: results
# Each task maps labels to classes, controls first, and runs when two of its classes are present.
# docs/data.md lists the built-in ones.
tasks: {}

cohort:
  # MCI is progressive if dementia is seen within this time of the scan, and stable if MCI is seen then.
  horizon_months: 36
  # How far a visit may lie on either side of the horizon.
  tolerance_months: 3
  # How far from a scan its diagnosis, and its MMSE, may be.
  max_gap_days: 90
  # For MCI that was seen neither to progress nor to stay. `stable` is the paper's looser rule.
  other_mci: exclude
  # Label people whose diagnosis ever improved, too.
  keep_reverters: false
  # Use the subjects 381_S_10###, whose data ADNI has withdrawn.
  keep_withdrawn: false
  # Which comes first where an ADNI visit has both: the scan as acquired, or ADNI's corrected copy.
  prefer: original
  # OASIS controls below this age are left out, or the network would learn age.
  min_control_age: 60

preprocess:
  # `builtin` and `fsl`, the paper's chain, take raw T1 scans. `none` takes volumes in MNI space as they are.
  engine: builtin
  # What extracts the brain, in either engine. `hd-bet` is the paper's, and takes minutes without a GPU.
  extractor: deepbet
  # A folder with HD-BET's unpacked weights. Without one, they are downloaded once.
  hd_bet_weights: null

qc:
  # A table with the columns subject and status (`ok` or `failed`), which beats QC's own verdict.
  overrules: null
  # The run stops before training if more than this share of the scans fails.
  max_failed_share: 0.2
  # It also stops if failures differ between a task's classes with a p-value below this; 0 never stops.
  bias_p: 0.05

training:
  # Cross-validation folds, by subject and stratified.
  folds: 5
  # Passes over the training subjects in each fold.
  epochs: 40
  # Train on a coarser grid than the volumes' own; 2 is about five times as fast as 1.
  voxel_mm: null
  # Scans in each step.
  batch_size: 4
  # The peak of AdamW's one-cycle schedule.
  learning_rate: 0.001
  # AdamW's weight decay.
  weight_decay: 0.01
  # The final weight of the logits constraint in the hybrid loss.
  constraint_weight: 0.2
  # The share of each fold's training subjects that is held back to choose the epoch.
  validation_share: 0.15
  # Fixes the splits, the initial weights and the augmentation.
  seed: 0
  # `auto` takes an NVIDIA GPU where there is one.
  device: auto

phantom:
  # With no `images`, generate this many synthetic subjects for each label.
  subjects_per_class: 0
  # `table` has CN and AD. `adni` is shaped like a download, with sMCI, pMCI, DICOM and a few defects.
  layout: table
  # The AAL3 regions in which the patients have atrophy.
  regions:
  - Hippocampus_L
  - Hippocampus_R
  - ParaHippocampal_L
  - ParaHippocampal_R
  - Amygdala_L
  - Amygdala_R
  # The share of tissue that the worst patient has lost there; the mildest has lost 80% of that.
  atrophy: 1.0
  # The voxel size of the synthetic scans.
  voxel_mm: 1.5
  # Fixes every head.
  seed: 0
