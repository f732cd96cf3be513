# The paper's preprocessing: dcm2niix, robustfov, fslreorient2std, HD-BET, FLIRT, FAST and the crop.
# FSL and HD-BET's weights are for non-commercial use only.
preprocess:
  engine: fsl
  extractor: hd-bet
