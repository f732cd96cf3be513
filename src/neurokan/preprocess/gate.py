"""Stop before training if QC has removed so much, or so unevenly, that the rest would mislead."""

from collections.abc import Iterator

import pandas as pd
from scipy.stats import fisher_exact

from neurokan.cohort.index import CohortIndex
from neurokan.cohort.pixels import BLANK


def objections(qc: pd.DataFrame, index: CohortIndex, max_failed_share: float, bias_p: float) -> Iterator[str]:
    qc = qc[qc["reason"] != BLANK] if index.slices else qc  # a whole volume's export has many
    failed = qc["status"] == "failed"
    if failed.mean() > max_failed_share:
        cause = qc["reason"][failed].str.replace(r"[:;(].*", "", regex=True).mode()[0].strip()
        yield (
            f"{failed.sum()} of {len(qc)} scans failed QC ({failed.mean():.0%}), more than "
            f"qc.max_failed_share allows. The commonest reason: {cause}."
        )
    lost = failed.groupby(qc["subject"]).all()
    for name, task in index.tasks.items():
        classes = lost.index.map(index.labels).map(task.class_of)
        counts = pd.crosstab(classes, lost.to_numpy()).reindex(columns=[False, True], fill_value=0)
        # Each class against the rest, with Bonferroni's correction where that makes several tests.
        least = min(fisher_exact([own, counts.sum() - own]).pvalue for _, own in counts.iterrows())
        if (p := least * (len(counts) if len(counts) > 2 else 1)) < bias_p:
            shares = ", ".join(f"{own[True]} of {own.sum()} {of}" for of, own in counts.iterrows())
            yield (
                f"In task {name}, QC failures differ by class: {shares} (Fisher's p = {p:.2g}, "
                "below qc.bias_p). The subjects who are left may not be comparable."
            )
