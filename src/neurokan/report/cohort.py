"""Who is in the study: the paper's Table 1, the flow of exclusions, and classes by site and scanner."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from neurokan.cohort.covariates import MEASURES, known_covariates
from neurokan.config.settings import STAGES

_GROUPINGS = ("phase", "field strength", "site")
_LABEL_ORDER = {label: place for place, label in enumerate(("CN", "sMCI", "pMCI", "AD", *STAGES))}


@dataclass(frozen=True)
class Step:
    """One box of the flow chart, and who was lost on the way to it."""

    title: str
    people: int
    lost: dict[str, int]


def usable_people(scans: pd.DataFrame, qc: pd.DataFrame) -> pd.DataFrame:
    """Each subject with a scan that passed QC: its label, and the covariates that the report knows."""
    # Both tables list the cohort's scans in one order; `image` differs where a fallback was used.
    people = scans[(qc["status"] == "ok").to_numpy()].drop_duplicates("subject")
    order = people["label"].map(lambda label: (_LABEL_ORDER.get(label, -1), label)).sort_values().index
    return people[["subject", "label"]].join(known_covariates(people), on="subject").loc[order]


def demographics(people: pd.DataFrame) -> pd.DataFrame:
    """A row of text for each label. A figure that rests on fewer than all its subjects says on how many."""

    def row(group: pd.DataFrame) -> Iterator[tuple[str, str]]:
        def counted(text: str, count: int) -> str:
            return "" if not count else text if count == len(group) else f"{text} (n = {count})"

        yield "Subjects", str(len(group))
        if "sex" in group:
            male, female = ((group["sex"] == sex).sum() for sex in ("male", "female"))
            yield "Male / female", counted(f"{male} / {female}", male + female)
        for name in group.columns.intersection(MEASURES):
            values = group[name].dropna()
            spread = f" ± {values.std():.1f}" if len(values) > 1 else ""
            yield name[0].upper() + name[1:], counted(f"{values.mean():.1f}{spread}", len(values))

    rows = {label: dict(row(group)) for label, group in people.groupby("label", sort=False)}
    return pd.DataFrame.from_dict(rows, orient="index")


def breakdowns(people: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Subjects by label, for each value of each grouping that is known."""
    return {
        name: pd.crosstab(people[name].fillna("unknown"), people["label"])[people["label"].unique()]
        for name in _GROUPINGS
        if name in people
    }


def flow(
    scans: pd.DataFrame, excluded: pd.DataFrame, people: pd.DataFrame, splits: pd.DataFrame
) -> list[Step]:
    labelled, usable, studied = (table["subject"].nunique() for table in (scans, people, splits))
    steps = [
        Step("with a scan or in a table", labelled + len(excluded), {}),
        Step("with a label and a scan", labelled, excluded["reason"].value_counts().to_dict()),
        Step("passed quality control", usable, {"no scan passed quality control": labelled - usable}),
        Step(
            "in a task that ran",
            studied,
            {"their task has too few subjects, or the given folds lack them": usable - studied},
        ),
    ]
    return steps if studied < usable else steps[:-1]
