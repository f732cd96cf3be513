# The demo study: synthetic heads, with medial temporal atrophy planted in the patients.
images: null
clinical: null
out: results/demo
phantom:
  subjects_per_class: 15
training:
  folds: 3
  epochs: 12
  voxel_mm: 2
