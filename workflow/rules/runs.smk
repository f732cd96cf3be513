# Which experiments run on which tasks, and in how many folds.
from neurokan.config.experiments import BASELINES, KARNET, MPF_KANSC, experiments

TRAINING = settings["training"]
EXPERIMENTS = {slices: experiments(settings, slices) for slices in (False, True)}
RUN = "runs/{experiment}/{task}"
FOLD = RUN + "/fold-{fold}"


wildcard_constraints:
    experiment="[^/]+",
    task="[^/]+",
    fold=r"\d+",


def training_settings(*names):
    return {name: TRAINING[name] for name in names}


def experiments_here():
    return EXPERIMENTS[cohort_index()["slices"]]


def experiment_of(wildcards):
    return experiments_here()[wildcards.experiment]


def split_by_image():
    return cohort_index()["slices"] and settings["slices"]["split"] == "image"


def fold_of(experiment, task, fold):
    about = {"task": task, "classes": cohort_index()["tasks"][task]["classes"]}
    return about | {"number": int(fold), "folder": FOLD.format(experiment=experiment, task=task, fold=fold)}


def folds_in_a_repeat(task):
    return 1 if split_by_image() else len(cohort_index()["tasks"][task]["folds"]) or TRAINING["folds"]


def run_of(experiment, task):
    folds = [fold_of(experiment, task, fold + 1) for fold in range(folds_in_a_repeat(task) * TRAINING["repeats"])]
    about = {"experiment": experiment, "task": task, "classes": folds[0]["classes"]}
    return about | {"folds": folds, "slices": experiments_here()[experiment]["slices"]}


def runs(wildcards=None, only=None):
    index = cohort_index()
    if not index["tasks"]:
        progress.refuse(cohort_summary())
    possible = [
        name
        for name, own in experiments_here().items()
        if name in (only or [name]) and (own["network"] != "covariates" or index["has_predictors"])
    ]
    return [run_of(experiment, task) for task in index["tasks"] for experiment in possible]


def of_every_run(pattern, only=None):
    return lambda _: [pattern.format(**run) for run in runs(only=only)]


def of_every_fold(*names, only=None):
    return lambda _: [f"{fold['folder']}/{name}" for run in runs(only=only) for fold in run["folds"] for name in names]


def of_its_folds(*names):
    return lambda wildcards: [f"{fold['folder']}/{name}" for fold in run_of(**wildcards)["folds"] for name in names]


def caveat(wildcards):
    """What must be said beside every figure."""
    shuffled = "shuffled labels, as a control" if TRAINING["shuffle_labels"] else ""
    return " and ".join(filter(None, [cohort_index()["caveat"], shuffled]))
