# The papers' own studies. For volumes, MPF-KANSC's: its preprocessing (as in fsl.yaml), its label rule, its
# recipe and its protocol.
preprocess:
  engine: fsl
  extractor: hd-bet
# MCI that is not seen to become Alzheimer's dementia within the horizon is stable, however short the
# follow-up. The report and the tables of figures say so.
cohort:
  other_mci: stable
  keep_reverters: true
training:
  folds: 5
  validation_share: 0 # four folds train, and the last epoch counts
  transfer_learning_rate: 0.001
  scaling: maximum
  # Cleared, so that each network takes its own recipe.
  epochs: null
  batch_size: null
  optimiser: null
  schedule: null
  learning_rate: null
  weight_decay: null
  flip: null
recipes:
  volumes:
    epochs: 100
    batch_size: 3
    optimiser: sgd
    learning_rate: 0.005
    weight_decay: 0.001
    flip: true
# For slice images, KARNet's: its recipe is the default, and its split puts each person in both training and
# test data. Every figure says so.
slices:
  split: image
