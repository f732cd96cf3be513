"""What should worry the reader."""

from collections.abc import Iterator

from neurokan.report.study import Study

_FEW_SUBJECTS = 30


def cautions(study: Study) -> Iterator[str]:
    if study.synthetic:
        yield "The scans are synthetic. They test the pipeline, and say nothing about Alzheimer's disease."
    if len(study.failed):
        yield f"{len(study.failed)} of {len(study.qc)} scans failed quality control and were not used."
    if len(study.excluded):
        yield f"Entries left out of the cohort: {len(study.excluded)}. The reasons are under Cohort."
    yield from study.notes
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
