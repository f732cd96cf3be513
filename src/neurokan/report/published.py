"""What the papers report, for comparison. None of it was measured by neurokan."""

METRICS = ("accuracy", "sensitivity", "specificity", "auc", "f1")

# MPF-KANSC's Table 2, on ADNI: the subjects of each class, and the first four metrics.
COMPARISON = {
    "cn-ad": {
        "DCN": ("427 / 352", 0.854, 0.801, 0.895, 0.902),
        "3D-ResAttNet": ("650 / 353", 0.913, 0.910, 0.919, 0.984),
        "AD²A": ("765 / 427", 0.925, 0.750, 0.957, 0.957),
        "pABN": ("394 / 348", 0.907, 0.888, 0.924, 0.936),
        "MSACNet": ("427 / 352", 0.893, 0.827, 0.945, 0.932),
        "MTSSL": ("767 / 420", 0.924, 0.843, 0.957, 0.954),
        "LA-GMF": ("418 / 374", 0.932, 0.923, 0.938, 0.965),
        "MPF-KANSC": ("418 / 374", 0.943, 0.931, 0.955, 0.969),
    },
    "smci-pmci": {
        "DCN": ("342 / 234", 0.639, 0.631, 0.645, 0.666),
        "3D-ResAttNet": ("232 / 172", 0.821, 0.812, 0.809, 0.920),
        "AD²A": ("400 / 253", 0.780, 0.534, 0.866, 0.788),
        "pABN": ("401 / 197", 0.793, 0.546, 0.841, 0.776),
        "MSACNet": ("342 / 234", 0.725, 0.606, 0.795, 0.721),
        "MTSSL": ("488 / 284", 0.771, 0.358, 0.910, 0.754),
        "LA-GMF": ("293 / 278", 0.800, 0.820, 0.782, 0.846),
        "MPF-KANSC": ("293 / 278", 0.842, 0.835, 0.850, 0.891),
    },
}

# Its Table 3, under the names that config/ablations.yaml gives the same experiments.
ABLATION = {
    "cn-ad": {
        "baseline": (0.908, 0.877, 0.935, 0.952, 0.901),
        "baseline-kansc": (0.921, 0.904, 0.935, 0.957, 0.915),
        "baseline-kansc-slc": (0.929, 0.923, 0.936, 0.964, 0.925),
        "mpf-kansc": (0.943, 0.931, 0.955, 0.969, 0.939),
    },
    "smci-pmci": {
        "baseline": (0.800, 0.766, 0.833, 0.856, 0.787),
        "baseline-kansc": (0.807, 0.827, 0.789, 0.856, 0.808),
        "baseline-kansc-slc": (0.809, 0.777, 0.840, 0.865, 0.797),
        "mpf-kansc": (0.842, 0.835, 0.850, 0.891, 0.837),
    },
}

# KARNet's Table 2, on Kaggle's slices split by image: accuracy and F1, under config/comparators.yaml's names.
KARNET = {
    "vit": (0.782, 0.704),
    "vgg16": (0.9015, 0.908),
    "densenet121": (0.876, 0.882),
    "hybrid-rvit": (0.980, 0.960),
    "karnet": (0.985, 0.990),
}
