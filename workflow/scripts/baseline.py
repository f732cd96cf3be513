from pathlib import Path

from neurokan.cohort.covariates import known_covariates
from neurokan.tables import read_tsv
from neurokan.training.baselines import covariates_fold, linear_fold
from neurokan.training.runs import Fold


def main(fold: Fold, network: str, features: Path, splits: Path) -> None:
    if network == "linear":
        linear_fold(fold, features, read_tsv(splits))
    else:
        covariates_fold(fold, known_covariates(read_tsv(features)), read_tsv(splits))
