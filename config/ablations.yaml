# Both papers' ablations, and the controls that they lack. Each runs where the model that it is `of` runs,
# and that model completes each group.
# Gaps of a point or two mean nothing without their spread, so add training.repeats: 3 or more.
experiments:
  # MPF-KANSC's Table 3. The last is also Figure 4's single plane.
  baseline: {of: mpf-kansc, model: {planes: [axial], attention: none}, training: {constraint_weight: 0}}
  baseline-kansc: {of: mpf-kansc, model: {planes: [axial]}, training: {constraint_weight: 0}}
  baseline-kansc-slc: {of: mpf-kansc, model: {planes: [axial]}}
  # Figure 4a: the planes.
  axial-coronal: {of: mpf-kansc, model: {planes: [axial, coronal]}}
  axial-sagittal: {of: mpf-kansc, model: {planes: [axial, sagittal]}}
  coronal-sagittal: {of: mpf-kansc, model: {planes: [coronal, sagittal]}}
  # Do the planes matter, or only the number of branches?
  three-axial: {of: mpf-kansc, model: {planes: [axial, axial, axial]}}
  # Figure 4b: channel attention.
  max-mean-mlp: {of: mpf-kansc, model: {pooling: max+mean, attention: mlp}}
  mean-mlp: {of: mpf-kansc, model: {attention: mlp}}
  max-mean-kan: {of: mpf-kansc, model: {pooling: max+mean}}
  # Figure 4c: the constraint at once, or over 10 or 30 of 100 epochs.
  constraint-at-once: {of: mpf-kansc, training: {constraint_ramp: 0}}
  constraint-10: {of: mpf-kansc, training: {constraint_ramp: 0.1}}
  constraint-30: {of: mpf-kansc, training: {constraint_ramp: 0.3}}
  # KARNet's Tables 3, 4 and 5.
  batch-32: {of: karnet, training: {batch_size: 32}}
  batch-128: {of: karnet, training: {batch_size: 128}}
  rate-1e-3: {of: karnet, training: {learning_rate: 0.001}}
  rate-1e-4: {of: karnet, training: {learning_rate: 0.0001}}
  grid-5: {of: karnet, karnet: {grid_size: 5}}
  grid-10: {of: karnet, karnet: {grid_size: 10}}
  # Do the PCA and the KAN matter?
  no-pca: {of: karnet, karnet: {components: 0}}
  linear-head: {of: karnet, karnet: {head: linear}}
