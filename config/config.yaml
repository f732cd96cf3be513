# The study that `snakemake` runs. Fill in `images`.
# A folder of NIfTI files or DICOM series, or a table with the columns subject, image and label.
images: null
# A table with the columns subject and label; its other columns become covariates.
clinical: null
# The folder that the run writes.
out: results
# Each task maps labels to classes, controls first, and runs when two of its classes are present.
# docs/data.md lists the built-in ones.
tasks: {}

preprocess:
  # `builtin` takes raw T1 scans. `none` takes volumes already in MNI space and keeps their grid.
  engine: builtin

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
  # With no `images`, generate this many synthetic controls and as many patients.
  subjects_per_class: 0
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
