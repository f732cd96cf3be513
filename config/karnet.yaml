# KARNet beside MPF-KANSC on the same folds, on slices cut from the volumes. Slice images need no overlay.
experiments:
  karnet: {}
