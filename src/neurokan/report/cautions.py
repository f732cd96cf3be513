"""What should worry the reader."""

from collections.abc import Iterator

from scipy.stats import chi2_contingency

from neurokan.report.cohort import breakdowns
from neurokan.report.study import Study

_FEW_SUBJECTS = 30
_CONFOUNDED_P = 0.01


def cautions(study: Study) -> Iterator[str]:
    if study.synthetic:
        yield "The scans are synthetic. They test the pipeline, and say nothing about Alzheimer's disease."
    if study.index.caveat:
        yield f"The labels follow {study.index.caveat}."
    if len(study.failed):
        yield f"{len(study.failed)} of {len(study.qc)} scans failed quality control and were not used."
    if overruled := study.qc["note"].str.startswith("overruled").sum():
        yield f"Scans on which the user overruled quality control: {overruled}."
    if len(study.excluded):
        yield f"People left out of the cohort: {len(study.excluded)}. The reasons are under Cohort."
    yield from study.index.notes
    for result in study.results:
        task, sizes = result.run.task, result.class_sizes
        if not result.beats_chance:
            yield f"{task}: the model does not clearly beat chance, so its maps and ranks mean nothing."
        if few := [f"{name} has {size}" for name, size in sizes.items() if size < _FEW_SUBJECTS]:
            yield f"{task}: few subjects ({', '.join(few)}). Read the intervals, not the point values."
        largest = max(sizes, key=sizes.__getitem__)
        share = sizes[largest] / sum(sizes.values())
        if sizes[largest] > 1.5 * min(sizes.values()):
            yield f"{task}: the classes are uneven. Always answering {largest} has accuracy {share:.2f}."
        yield from _confounds(study, task)


def _confounds(study: Study, task: str) -> Iterator[str]:
    classes = study.people["label"].map(study.index.tasks[task].class_of)
    for name, counts in breakdowns(study.people.assign(label=classes).dropna(subset="label")).items():
        if (p := chi2_contingency(counts).pvalue) < _CONFOUNDED_P:
            yield f"{task}: the classes differ by {name} (χ², p = {p:.1g}). The model may have learned that."
