# The paper's ablations, and a control that it lacks. The main model completes each group.
# Gaps of a point or two mean nothing without their spread, so add training.repeats: 3 or more.
experiments:
  # Table 3. The last is also Figure 4's single plane.
  baseline: {model: {planes: [axial], attention: none}, training: {constraint_weight: 0}}
  baseline-kansc: {model: {planes: [axial]}, training: {constraint_weight: 0}}
  baseline-kansc-slc: {model: {planes: [axial]}}
  # Figure 4a: the planes.
  axial-coronal: {model: {planes: [axial, coronal]}}
  axial-sagittal: {model: {planes: [axial, sagittal]}}
  coronal-sagittal: {model: {planes: [coronal, sagittal]}}
  # Do the planes matter, or only the number of branches?
  three-axial: {model: {planes: [axial, axial, axial]}}
  # Figure 4b: channel attention.
  max-mean-mlp: {model: {pooling: max+mean, attention: mlp}}
  mean-mlp: {model: {attention: mlp}}
  max-mean-kan: {model: {pooling: max+mean}}
  # Figure 4c: the constraint at once, or over 10 or 30 of 100 epochs.
  constraint-at-once: {training: {constraint_ramp: 0}}
  constraint-10: {training: {constraint_ramp: 0.1}}
  constraint-30: {training: {constraint_ramp: 0.3}}
