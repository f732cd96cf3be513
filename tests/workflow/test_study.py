"""What one small study of registered volumes gives, through `snakemake`."""

import html
import re
import shutil
import subprocess
from fnmatch import fnmatch
from importlib.metadata import version

import nibabel as nib
import numpy as np
import pytest
import torch

from neurokan.files import read_json
from neurokan.predict.bundle import load_bundle
from neurokan.predict.scans import predict_volume
from neurokan.space.volume import save_volume
from neurokan.tables import read_tsv
from samples import HOSTILE, ROOT, registered_volume


def test_it_shows_progress_and_ends_with_the_reports_path(study):
    assert re.search(r"\d+/\d+ jobs, about .* remaining", study.first.stderr)
    assert study.first.stdout.splitlines()[-1] == str(study.out / "report.html")


def test_it_learns_the_lesion_and_finds_it(study):
    metrics = read_tsv(study.out / "metrics.tsv", ["value"]).set_index(["experiment", "task", "metric"])
    assert metrics.loc[("mpf-kansc", "cn-ad", "auc"), "value"] >= 0.9
    regions = read_tsv(study.out / "regions.tsv", ["rank"])
    rank = regions[regions["default"] == "true"].set_index("region")["rank"]
    assert rank["Precuneus_R"] < min(rank["Precuneus_L"], 4)


def test_bad_scans_are_listed_and_the_others_go_on(study):
    qc = read_tsv(study.out / "preprocessed/qc.tsv").set_index("subject")
    assert "cut short" in qc["reason"][HOSTILE]
    assert "does not exist" in qc["reason"]["=1+1"]
    usable = list(qc.index[qc["status"] == "ok"])
    assert usable == [f"{number:03d}" for number in range(16)]
    predicted = [
        read_tsv(path)["subject"] for path in study.out.glob("runs/mpf-kansc/cn-ad/*/predictions.tsv")
    ]
    assert sorted(np.concatenate(predicted)) == usable


def test_registered_volumes_keep_their_grid_and_values(study):
    qc = read_tsv(study.out / "preprocessed/qc.tsv")
    cached, given = (
        nib.load(study.out / "preprocessed" / qc["volume"][0]),
        nib.load(study.table.parent / "0.nii.gz"),
    )
    np.testing.assert_array_equal(cached.affine, given.affine)
    np.testing.assert_array_equal(cached.dataobj, given.dataobj)


def test_the_report_is_offline_labelled_and_inert(study):
    page = (study.out / "report.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "Synthetic data" in page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "2 of 18 scans failed" in page
    assert "a study" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser_the_report_fits_and_its_viewer_moves(study, tmp_path, width):
    probe = """const page = frames[0].document, slider = page.querySelector("input");
    page.querySelectorAll("details").forEach(part => part.open = true);
    slider.value = slider.max; slider.dispatchEvent(new Event("input"));
    document.body.textContent = [page.documentElement.scrollWidth <= frames[0].innerWidth,
      [...page.images].every(image => image.naturalWidth), slider.previousElementSibling.style.objectPosition,
      slider.nextElementSibling.firstElementChild.textContent].join("|");"""
    report = html.escape((study.out / "report.html").read_text())
    (tmp_path / "frame.html").write_text(
        f'<iframe width={width} srcdoc="{report}" onload="{html.escape(probe)}"></iframe>'
    )
    options = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-sync"
    options += " --disable-background-networking --disable-component-update"
    command = [
        "chromium",
        *options.split(),
        f"--user-data-dir={tmp_path}",
        "--dump-dom",
        tmp_path / "frame.html",
    ]
    assert (
        "true|true|100% 0px|76" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    )


def test_every_figure_and_table_is_also_a_labelled_file(study):
    page, files = (study.out / "report.html").read_text(), study.out / "report-files"
    assert len(list(files.glob("*.pdf"))) == page.count("data:image/png") == 7
    tables = [read_tsv(path) for path in files.glob("*.tsv")]
    assert len(tables) == page.count('<div class="scroll">')
    assert all(set(table["caveat"]) == {"synthetic"} for table in tables)
    leading, cached = (
        nib.load(study.out / "runs/mpf-kansc/cn-ad/saliency.nii.gz"),
        nib.load(study.table.parent / "0.nii.gz"),
    )
    assert leading.shape == cached.shape  # R19
    np.testing.assert_array_equal(leading.affine, cached.affine)


def test_a_moved_bundle_predicts_scores_and_refuses(run, study, tmp_path):
    shutil.copytree(study.out / "models/cn-ad", tmp_path / "model")
    for number, label in enumerate(["CN", "AD", "CN", "AD", "MCI"]):
        save_volume(tmp_path / f"in/{label}/new{number}.nii.gz", registered_volume(50 + number, number % 2))
    noise = registered_volume(0, False).with_data(np.random.default_rng(0).random((27, 32, 27), np.float32))
    save_volume(tmp_path / "in/AD/noise.nii.gz", noise)
    save_volume(tmp_path / "in/CN/finer.nii.gz", registered_volume(60, False, voxel_mm=4))
    shutil.copy(study.table.parent / "1.nii.gz", tmp_path / "in/AD/<b>old.nii.gz")
    command = ["predict", "--model=model", "--images=in", "--out=out"]
    assert "6 of 8 predicted" in run("neurokan", *command, cwd=tmp_path).stdout
    rows = read_tsv(tmp_path / "out/predictions.tsv", ["p_CN", "p_AD"]).set_index("subject")
    assert rows["p_AD"][["new0", "new2", "new4"]].max() < rows["p_AD"][["new1", "new3"]].min()
    assert ("resemble" in rows["reason"]["noise"], "grid" in rows["reason"]["finer"]) == (True, True)
    assert rows["p_AD"][rows["predicted"] == ""].isna().to_dict() == {"finer": True, "noise": True}
    assert list(rows.index[rows["trained_on"] == "true"]) == ["<b>old"]
    assert read_tsv(tmp_path / "out/metrics.tsv", ["value"])["value"][0] == 1
    pages = [(tmp_path / "out" / path).read_text() for path in ("report.html", rows["page"]["new1"])]
    assert "not scored, the label MCI is in no task: 1" in pages[0]
    assert ("On 4 new subjects" in pages[0], "Precuneus_R" in pages[1]) == (True, True)
    assert all(
        "not for diagnosis" in page and "<b>old" not in page and str(tmp_path) not in page for page in pages
    )
    (row,) = re.findall(r"^\| `predictions.tsv.*", (ROOT / "docs/prediction.md").read_text(), re.M)
    assert all(f"`{re.sub('^p_.*', 'p_CLASS', column)}`" in row for column in rows)
    assert "Nothing to be done" in run("neurokan", *command, cwd=tmp_path).stderr
    refused = run("neurokan", *command[:-1], "--out", study.out, cwd=tmp_path, status=2)
    assert "holds a study" in refused.stderr


def test_a_bundles_fold_gives_the_studys_own_probabilities(study):
    bundle = load_bundle(study.out / "models/cn-ad", torch.device("cpu"))
    row = read_tsv(study.out / "runs/mpf-kansc/cn-ad/fold-1/predictions.tsv", ["p_CN", "p_AD"]).iloc[0]
    (volume,) = study.out.glob(f"preprocessed/sub-{row['subject']}/anat/*crop*")
    softened = np.float64(row[["p_CN", "p_AD"]]) ** (1 / bundle.card.temperature)
    np.testing.assert_allclose(predict_volume(volume, bundle).folds[0], softened / softened.sum(), atol=0.02)


def test_the_outputs_page_lists_every_file(study):
    names = re.findall(r"`([\w./-]*[./][\w./-]*)`", (ROOT / "docs/outputs.md").read_text())
    patterns = [re.sub("EXPERIMENT|TASK|K", "*", name) for name in names]
    wholes = [f"*{name}*" for name in patterns if name in ("report-files/", "models/*/", "maps/")]
    files = [path for path in study.results() if not any(fnmatch(path, whole) for whole in wholes)]
    assert [path for path in files if not any(fnmatch(path, f"*{pattern}") for pattern in patterns)] == []


def test_the_outputs_page_lists_every_column(study):
    page = (ROOT / "docs/outputs.md").read_text()
    for table in [
        *study.out.glob("[cps]*/*.tsv"),
        *study.out.glob("*.tsv"),
        *study.out.glob("runs/mpf-kansc/*/*/*.tsv"),
    ]:
        (row,) = [line for line in page.splitlines() if re.match(rf"\| `\S*\b{table.name}`", line)]
        columns = [re.sub("^p_.*", "p_CLASS", column) for column in read_tsv(table)]
        assert [column for column in columns if f"`{column}`" not in row] == []


def test_a_table_of_the_runs_own_cached_volumes_is_refused(run, copied, tmp_path):
    (volume,) = copied.out.glob("preprocessed/sub-001/anat/*crop*")
    (tmp_path / "own.csv").write_text(f"subject,image,label\n001,{volume},AD\n")
    result = run("neurokan", "preprocess", "--images", tmp_path / "own.csv", "--out", copied.out, status=1)
    assert "where this run writes" in result.stderr
    assert volume.exists()


def test_the_run_records_its_settings_versions_and_seeds(study):
    (record,) = map(read_json, study.out.glob("logs/runs/*.json"))
    assert record["settings"]["training"]["epochs"] == 30
    assert (record["versions"]["torch"], record["seeds"]["training"]) == (version("torch"), 0)
    assert record["started"] < record["ended"]
