"""What should worry the reader."""

from collections.abc import Iterator

import pandas as pd
from scipy.stats import chi2_contingency, kruskal

from neurokan.cohort.index import BY_FOLDERS, BY_LIKENESS
from neurokan.report.cohort import breakdowns
from neurokan.report.study import Result, Study

_FEW_SUBJECTS, _TOO_FEW = 30, 3
_CONFOUNDED_P, _SUSPICIOUS = 0.01, 0.9


def cautions(study: Study) -> Iterator[str]:
    for result in study.results:
        if result.leak:
            yield (
                f"{result.run.task}: the figures come from {result.leak}. They show that the model "
                "recognises people, not that it stages new ones."
            )
    if study.index.subjects_from in (BY_LIKENESS, BY_FOLDERS) and not study.results[0].leak:
        yield (
            f"The {len(study.people)} subjects of the slices were inferred from {study.index.subjects_from}. "
            "Check that number against what you know of the data."
        )
    if study.synthetic:
        yield "The scans are synthetic. They test the pipeline, and say nothing about Alzheimer's disease."
    if study.index.caveat:
        yield f"The labels follow {study.index.caveat}."
    if study.settings.training.shuffle_labels:
        yield "The labels were shuffled, as a control. Every figure should be at chance."
    if unused := len(study.people) - study.splits["subject"].nunique():
        yield f"Subjects who passed quality control but are in no fold: {unused}."
    if study.settings.training.leave_out:
        yield "Left-out groups differ in their mix of classes, which can push a pooled AUC below 0.5."
    if study.settings.training.flip and not study.index.slices:
        yield "Training mirrored the scans, so the maps say nothing about left and right."
    if len(study.failed):
        yield f"{len(study.failed)} of {len(study.qc)} scans failed quality control and were not used."
    if overruled := study.qc["note"].str.startswith("overruled").sum():
        yield f"Scans on which the user overruled quality control: {overruled}."
    if len(study.excluded):
        yield f"People left out of the cohort: {len(study.excluded)}. The reasons are under Cohort."
    yield from study.index.notes
    for result in study.results:
        task = result.run.task
        if not result.beats_chance:
            yield f"{task}: the model does not clearly beat chance, so its maps mean nothing."
        yield from class_sizes(result)
        yield from _comparisons(study, result)
        classes = study.people["label"].map(study.index.tasks[task].class_of)
        yield from confounds(task, study.people.assign(label=classes).dropna(subset="label"))


def class_sizes(result: Result) -> Iterator[str]:
    task, sizes = result.run.task, result.class_sizes
    if few := [f"{name} has {size}" for name, size in sizes.items() if size < _FEW_SUBJECTS]:
        yield f"{task}: few subjects ({', '.join(few)}). Read the intervals, not the point values."
    largest = max(sizes, key=sizes.__getitem__)
    share = sizes[largest] / sum(sizes.values())
    if sizes[largest] > 1.5 * min(sizes.values()):
        yield f"{task}: the classes are uneven. Always answering {largest} has accuracy {share:.2f}."
    for name, size in sizes.items():
        if size < _TOO_FEW:
            yield (
                f"{task}: {name} has {size} test subject{'s' * (size != 1)}, so its recall and AUC cannot be "
                f"estimated.{' The means over classes are as uncertain.' * (size > 0 and len(sizes) > 2)}"
            )


def _comparisons(study: Study, result: Result) -> Iterator[str]:
    task, gaps = result.run.task, result.differences.set_index(["metric", "experiment"])["high"]
    if unbeaten := [name for name in result.baselines if not (result.beats_chance and gaps["auc", name] < 0)]:
        yield f"{task}: the network does not clearly beat the baseline {' or '.join(unbeaten)}."
    by_fold = result.breakdowns.query("by == 'fold' and metric == 'auc'")["value"]
    if lacking := len(result.run.folds) - by_fold.count():
        yield (
            f"{task}: {lacking} of {len(result.run.folds)} folds test under two classes, so their own AUC "
            "cannot be estimated. The pooled figures use all their subjects."
        )
    by_pixels = result.all_metrics.query("experiment == 'nearest' and metric == 'balanced_accuracy'")["value"]
    if not result.leak and (by_pixels > _SUSPICIOUS).any():
        yield f"{task}: nearest neighbour on pixels is nearly always right. Check that no person has two ids."
    source = study.settings.transfer.get(task)
    if source in study.index.tasks and not result.started_from:
        yield f"{task}: it shares people with {source}, so it started from random weights instead."


def confounds(task: str, people: pd.DataFrame) -> Iterator[str]:
    """`people` have their class as `label`, and their covariates."""
    tables = breakdowns(people) | (
        {"sex": pd.crosstab(people["sex"], people["label"])} if "sex" in people else {}
    )
    tests = {name: chi2_contingency(counts).pvalue for name, counts in tables.items() if counts.size}
    if "age" in people and people["age"].nunique() > 1:
        ages = [group for _, group in people.dropna(subset="age").groupby("label")["age"]]
        tests |= {"age": kruskal(*ages).pvalue} if len(ages) > 1 else {}
    for name, p in tests.items():
        if p < _CONFOUNDED_P:
            yield f"{task}: the classes differ by {name} (p = {p:.1g}). The model may have learned that."
