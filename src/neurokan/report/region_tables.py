"""The report's tables of regions, as text."""

from collections.abc import Collection

import pandas as pd

from neurokan.explain.evidence import TOP
from neurokan.explain.methods import PAPERS

_SHOWN = 10


def top(ranking: pd.DataFrame, planted: Collection[str]) -> pd.DataFrame:
    rows = {}
    for row in ranking.head(_SHOWN).itertuples():
        notes = ["planted"] * (row.region in planted) + ["too small to resolve"] * (row.resolved == "false")
        rows[row.region] = {
            "Rank (95% interval)": f"{row.rank} ({row.rank_low} to {row.rank_high})",
            "In each fold": row.fold_ranks,
            "Score": f"{row.score:.2f}",
            "Stands out": "yes" if row.claimed == "true" else "no",
            "Note": ", ".join(notes),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def sides(laterality: pd.DataFrame, leading: pd.DataFrame) -> pd.DataFrame:
    own, names = laterality[laterality["method"] == leading["method"].iloc[0]], leading["region"][:_SHOWN]
    rows = {
        f"{row['left']}, {row['right']}": {
            "Index (95% interval)": f"{row['index']:+.2f} ({row['low']:+.2f} to {row['high']:+.2f})",
            "Corrected p": f"{row['p']:.2g}" if row["p"] >= 0.001 else "< 0.001",
            "Side": row["side"] or "neither",
        }
        for name in names
        for _, row in own[(own["left"] == name) | (own["right"] == name)].iterrows()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def by_plane(regions: pd.DataFrame) -> pd.DataFrame:
    own = regions[(regions["method"] == PAPERS) & (regions["rank"] <= TOP)]
    return own.pivot(index="rank", columns="plane", values="region")[own["plane"].unique()]
