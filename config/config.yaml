# The study that `snakemake` runs. Fill in `images`.
# An ADNI, OASIS or BIDS download, a folder of scans or slices, or a table of subject, image, label.
images: null
# A table or a folder of tables: ADNI's, OASIS's, or your own with the columns subject and label.
clinical: null
# The folder that the run writes.
out: results

# Each task maps labels to classes, controls first, and runs when two of its classes are present.
# Built in: cn-ad, smci-pmci, stages.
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
  # `builtin` and `fsl`, the paper's chain, take raw T1 scans. `none` takes volumes in MNI space.
  engine: builtin
  # What extracts the brain, in either engine. `hd-bet` is the paper's, and takes minutes without a GPU.
  extractor: deepbet
  # Even out the brightness across the brain, with N4 or FAST. Scans already corrected need none.
  correct_bias: true
  # A folder with HD-BET's unpacked weights. Without one, they are downloaded once.
  hd_bet_weights: null

qc:
  # A table with the columns subject and status (`ok` or `failed`), which beats QC's own verdict.
  overrules: null
  # The run stops before training if more than this share of the scans fails.
  max_failed_share: 0.2
  # It also stops if failures differ between a task's classes with a p-value below this; 0 never stops.
  bias_p: 0.05

model:
  # One branch for each; a plane may repeat.
  planes:
  - axial
  - coronal
  - sagittal
  # What computes the channel attention. `none` leaves out the spatial attention too.
  attention: kan
  # What the channel attention sees of each channel.
  pooling: mean

karnet:
  # A timm model, with the tag of its weights. `CNN+ViT` feeds the first's features to the second.
  backbone: resnet18.tv_in1k
  # A folder with `NAME/model.safetensors` for each backbone. Without one, they come from the model hub.
  weights: null
  # The principal components that are kept; 0 is no PCA.
  components: 256
  # What classifies them.
  head: kan
  # The intervals of the KAN's splines.
  grid_size: 1
  # Before the head.
  dropout: 0.1

slices:
  # Each slice is stretched to a square of this many pixels.
  size: 224
  # `image` is KARNet's paper's 80/10/10 split of slice images, which trains on the people it tests.
  split: subject
  # For KARNet on volumes: the axial slices cut from each.
  count: 32
  # The MNI height of the lowest.
  from_mm: -32
  # That of the highest.
  to_mm: 30

training:
  # Cross-validation folds, by subject and stratified.
  folds: 5
  # Passes over the training subjects in each fold. By default 40 on volumes, 10 on slices.
  epochs: null
  # Train on a coarser grid than the volumes' own; 2 is about five times as fast as 1.
  voxel_mm: null
  # Scans in each step. By default 4 on volumes, 64 on slices.
  batch_size: null
  # SGD, that of both papers, has momentum 0.9. By default adamw on volumes, sgd on slices.
  optimiser: null
  # The rate rises and falls once (`auto` with AdamW), halves each fifth (with SGD), or ends at a tenth. By default auto on volumes, step on slices.
  schedule: null
  # The highest rate. By default 0.001 on volumes, 0.01 on slices.
  learning_rate: null
  # The same, for a task that starts from another's model; by default no different.
  transfer_learning_rate: null
  # The optimiser's weight decay. By default 0.01 on volumes, 0.0 on slices.
  weight_decay: null
  # The final weight of the logits constraint in the hybrid loss.
  constraint_weight: 0.2
  # The share of the epochs over which that weight rises, after the first fifth.
  constraint_ramp: 0.2
  # Mirror half of the training images. The model then cannot tell left from right. By default false on volumes, true on slices.
  flip: null
  # Divide each scan by its 99.5th percentile or, as the paper does, by its maximum.
  scaling: percentile
  # The share of the training subjects held back to choose the epoch. With 0, the last counts.
  validation_share: 0.15
  # Your own folds: a table of subject and fold, or of subject, fold and role.
  splits: null
  # A covariate, such as `site`, each of whose values is one fold's test subjects.
  leave_out: null
  # Repeat the cross-validation with this many seeds.
  repeats: 1
  # A control: deal the classes out at random, after which every experiment should fall to chance.
  shuffle_labels: false
  # Fixes the splits, the initial weights and the augmentation.
  seed: 0
  # `auto` takes an NVIDIA GPU where there is one.
  device: auto

# What stands in for each `null` under `training`, for networks on volumes and for those on slices.
# Built in: volumes, slices.
recipes: {}

# A task starts from the best model of the task named for it, if that runs; `null` starts afresh.
# Built in: smci-pmci.
transfer: {}

# What runs beside the main model: a `network`, or overrides of its settings. `null` is off.
# Built in: linear, covariates, nearest.
experiments: {}

explain:
  # Your own atlas instead of AAL3: a NIfTI image of region numbers, in MNI space.
  atlas: null
  # A table with the columns index and name, for that atlas.
  atlas_names: null

predict:
  # A bundle, `models/TASK` of a study. With one, the images are predicted and nothing is trained.
  model: null

slurm:
  # The account that jobs are charged to; by default your usual one.
  account: null
  # Where jobs run. With any of these three, `neurokan` submits them; `snakemake` needs the profile.
  partition: null
  # Where networks and HD-BET run, on one GPU each. Without one, they run on CPUs.
  gpu_partition: null

phantom:
  # With no `images`, generate this many synthetic subjects for each label.
  subjects_per_class: 0
  # `table` has CN and AD. `adni` is shaped like a download, with sMCI, pMCI, DICOM and a few defects.
  layout: table
  # The AAL3 regions in which the patients have atrophy; `Ventricle_L` and `Ventricle_R` grow instead.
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
