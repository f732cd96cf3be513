from pathlib import Path

from neurokan.cohort.covariates import known_covariates
from neurokan.tables import read_tsv
from neurokan.training.baselines import covariates_fold, linear_fold, pixels_fold
from neurokan.training.runs import Fold
from neurokan.training.stack import read_stack


def main(fold: Fold, network: str, slices: bool, features: Path, splits: Path) -> None:
    if slices:
        pixels_fold(fold, read_stack(features), read_tsv(splits), nearest=network == "nearest")
    elif network == "linear":
        linear_fold(fold, read_stack(features), read_tsv(splits))
    else:
        covariates_fold(fold, known_covariates(read_tsv(features)), read_tsv(splits))
