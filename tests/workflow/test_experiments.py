"""Several experiments and tasks in one study."""

import json

import pandas as pd

from neurokan.tables import read_tsv
from samples import write_registered_study

NETWORK = """
from torch import nn

def small(num_classes):
    return nn.Sequential(nn.AdaptiveAvgPool3d(4), nn.Flatten(), nn.Linear(64, num_classes))
"""


def test_a_users_network_an_ablation_and_the_baselines_share_the_folds(run, tmp_path):
    table = write_registered_study(tmp_path / "in", per_class=8)
    labels = ["CN", "AD"] * 4 + ["sMCI", "pMCI"] * 3 + ["sMCI"] * 2
    pd.read_csv(table, dtype=str).assign(label=labels, site=list("xxyy") * 4, age=range(55, 87, 2)).to_csv(
        table, index=False
    )
    (tmp_path / "mine.py").write_text(NETWORK)
    experiments = {"mine": {"network": "mine:small", "training": {"epochs": 9}}}
    settings = {"experiments": experiments, "model": {"planes": ["axial", "axial"]}}
    (tmp_path / "study.yaml").write_text(json.dumps(settings | {"preprocess": {"engine": "none"}}))
    options = ["run", "--images", table, "--out=out", "--config=study.yaml", "--set=training.leave_out=site"]
    options += ["--set=training.epochs=2"]
    run("neurokan", *options, cwd=tmp_path)

    out, names = tmp_path / "out", {"mpf-kansc", "linear", "covariates", "mine"}
    assert read_tsv(out / "metrics.tsv").groupby("task")["experiment"].agg(set).to_list() == [names] * 2
    assert set(read_tsv(out / "differences.tsv")["experiment"]) == names - {"mpf-kansc"}
    assert set(read_tsv(out / "breakdowns.tsv")["by"]) == {"fold", "age", "site"}
    for name in names:
        assert list(read_tsv(out / f"runs/{name}/cn-ad/fold-1/predictions.tsv")["subject"]) == [
            "000",
            "001",
            "004",
            "005",
        ]
    assert len(read_tsv(out / "runs/mine/cn-ad/fold-1/history.tsv")) == 2  # --set beats the experiment
    assert json.loads((out / "runs/mine/smci-pmci/fold-1/about.json").read_text())["started_from"]
    assert set(read_tsv(out / "regions.tsv")["plane"]) == {"fused", "axial", "axial-2"}
    page = (out / "report.html").read_text()
    assert all(text in page for text in ("<td>mine</td>", "LA-GMF, published", "one site left out"))
    assert not (tmp_path / "__pycache__").exists()

    (tmp_path / "mine.py").write_text(NETWORK + "# edited\n")
    planned = run("neurokan", *options, "--", "-n", cwd=tmp_path).stdout
    assert (planned.count("rule train:"), planned.count("experiment=mine")) == (4, 4)


def test_a_misspelt_network_stops_the_run_before_training_and_a_target_can_be_named(run, tmp_path):
    table = write_registered_study(tmp_path / "in", per_class=5)
    options = [
        "run",
        "--images",
        table,
        "--set=preprocess.engine=none",
        "--set=experiments.mine.network=mien:small",
    ]
    said = run("neurokan", *options, cwd=tmp_path, status=1).stderr
    assert f"Writing to {tmp_path / 'results'}." in said
    assert "mien:small cannot be imported" in said
    assert not (tmp_path / "results/preprocessed/qc.tsv").exists()
    planned = run("neurokan", *options, "--", "-n", "runs/mine/cn-ad/fold-1/about.json", cwd=tmp_path).stdout
    assert (planned.count("rule train:"), planned.count("rule report:")) == (1, 0)
