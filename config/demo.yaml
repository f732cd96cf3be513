# The demo study: synthetic heads in the shape of an ADNI download, with medial temporal atrophy planted
# in the patients.
images: null
clinical: null
out: results/demo
phantom:
  layout: adni
  subjects_per_class: 12
training:
  folds: 3
  epochs: 14
  voxel_mm: 2.5
