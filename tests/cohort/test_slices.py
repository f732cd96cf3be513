import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps

from neurokan.cohort.build import build_cohort
from neurokan.cohort.pixels import read_pixels
from neurokan.cohort.source import Place
from neurokan.cohort.tasks import stage_named
from neurokan.config.settings import Cohort, Settings
from neurokan.errors import InputError, ScanError
from neurokan.training.stack import scaled
from samples import brain_slices, nameless, write_slices


def cohort_of(images, clinical=None):
    return build_cohort(images, clinical, Settings().tasks, Cohort())


def assert_same_people(cohort, truth):
    found = cohort.scans.set_index("image")["subject"]
    assert set(found.index) == set(truth)
    assert found.nunique() == len(set(truth.values())) == len({(found[path], truth[path]) for path in truth})


@pytest.mark.parametrize(
    ("name", "told_by"),
    [
        (nameless, "their likeness"),
        (lambda label, n, at: f"{label}/OAS1_{n:04d}_MR{1 + at % 2}_mpr-1_{at}.jpg", "ids in their names"),
        (lambda label, n, at: f"val/{label}/ADNI_002_S_{n:04d}_MR_{at}.PNG", "ids in their names"),
        (lambda label, n, at: f"{label}/sub-p{n}/ses-{at}.png", "ids in their names"),
        (lambda label, n, at: f"{label}/{'test' if at else 'train'}/p{n}/{at}.jpeg", "their folders"),
        (
            lambda label, n, at: f"sub-set/{label}/{['002_S_', 'sub-ADNI002S'][at % 2]}{n:04d}_{at}.png",
            "ids in their names",
        ),
        (lambda label, n, at: f"{label}/p{n}_m{at % 2}/{at}.png", "their folders, joined"),
        (lambda label, n, at: f"{label}/sub-{n}slice{at}.png", "ids in their names, joined"),
        (lambda label, n, at: f"{f'train/{label}' if at else 'predict'}/{n * 6 + at}.png", "their likeness"),
        (lambda label, n, at: f"{label}/slice{at}/{n}.png", "their likeness"),
    ],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_subjects_and_stages_are_found_in_any_layout(tmp_path, name, told_by, zipped):
    truth, source = write_slices(tmp_path / "in", name), tmp_path / "in"
    if zipped:
        shutil.make_archive(tmp_path / "in", "zip", source)
        source = tmp_path / "in.zip"
    cohort = cohort_of(source)
    assert_same_people(cohort, truth)
    assert cohort.index.slices
    assert cohort.index.subjects_from.startswith(told_by)
    assert cohort.index.tasks["stages"].classes == ["NonDemented", "MildDemented"]


def test_stages_however_they_are_spelled():
    spellings = {
        "NonDemented": ["non-demented", "No Impairment", "0_NON", "Normal"],
        "VeryMildDemented": ["Very mild Dementia", "verymild", "1 Very_Mild_Demented"],
        "MildDemented": ["Mild", "Mild Impairment", "mildDem"],
        "ModerateDemented": ["Moderate AD", "moderately demented"],
        "": ["AD", "MCI", "Mild Cognitive Impairment", "notes"],
    }
    assert {stage: set(map(stage_named, own)) for stage, own in spellings.items()} == {
        s: {s} for s in spellings
    }


def test_a_table_names_the_subjects_in_three_ways(tmp_path):
    truth = write_slices(tmp_path / "in", nameless)
    table = pd.DataFrame({"Subject": truth.values(), "path": [path.removeprefix("data/") for path in truth]})
    table[1:].to_csv(tmp_path / "who.csv", index=False, sep=";")
    cohort = cohort_of(tmp_path / "in", tmp_path / "who.csv")
    assert_same_people(cohort, dict(list(truth.items())[1:]))
    assert list(cohort.excluded["reason"]) == ["not in the table of images"]
    table.assign(path="C:\\mine\\data\\" + table["path"]).to_csv(tmp_path / "in/who.csv", index=False)
    assert cohort_of(tmp_path / "in").index.subjects_from == "a table"
    rows = {
        "subject": truth.values(),
        "image": truth.keys(),
        "label": [["CN", "AD"][n % 2] for n in truth.values()],
    }
    pd.DataFrame(rows).to_csv(tmp_path / "in/all.csv", index=False)
    assert_same_people(cohort := cohort_of(tmp_path / "in/all.csv"), truth)
    assert (cohort.index.slices, list(cohort.index.tasks)) == (True, ["cn-ad"])


def test_a_table_beside_flat_images_gives_their_labels_and_must_fit_some(tmp_path):
    truth = write_slices(tmp_path, lambda _, n, at: f"{n * 6 + at}.png")
    rows = [f"p{n},{path[:-4]},{['CN', 'AD'][n % 2]}" for path, n in truth.items()]
    (tmp_path / "who.csv").write_text("\n".join(["subject,file,label", *rows]))
    assert_same_people(cohort := cohort_of(tmp_path), truth)
    assert list(cohort.index.tasks) == ["cn-ad"]
    (tmp_path / "who.csv").write_text("subject,file\na,other.png")
    with pytest.raises(InputError, match=r"'other\.png' is no image here"):
        cohort_of(tmp_path)


@pytest.mark.parametrize(
    ("labels", "task", "classes"),
    [
        (("Demented", "Non-Demented"), "labels", ["Non-Demented", "Demented"]),
        (("CN", "Mild", "AD"), "cn-ad", ["CN", "AD"]),
    ],
)
def test_other_labels_are_not_taken_for_stages(tmp_path, labels, task, classes):
    write_slices(tmp_path, nameless, labels=labels)
    assert {name: one.classes for name, one in cohort_of(tmp_path).index.tasks.items()} == {task: classes}


def test_no_slice_is_lost_to_a_zip_or_to_a_stray_volume(tmp_path):
    truth = write_slices(tmp_path / "in", lambda label, n, at: f"{label}/{n * 6 + at}.png")
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "in")
    shutil.rmtree(tmp_path / "in/mild_dementia")
    (tmp_path / "all.zip").rename(tmp_path / "in/all.zip")
    (tmp_path / "in/mask.nii").touch()
    assert_same_people(cohort_of(tmp_path / "in"), truth)


@pytest.mark.parametrize("fault", ["gap", "turned copies", "padded copies"])
def test_real_people_in_two_parts_are_not_taken_for_twice_as_many(real_data, tmp_path, fault):
    key = pd.read_csv(real_data / "kaggle4/slices.csv")
    key = key[key["subject"].isin(key["subject"].unique()[::8])]
    with zipfile.ZipFile(real_data / "kaggle4/images.zip") as archive:
        for row in (key[~key["slice"].between(13, 20)] if fault == "gap" else key).itertuples():
            picture = Image.open(archive.extract(row.path, tmp_path))
            if fault != "gap":
                altered = (
                    picture.rotate(15) if fault == "turned copies" else ImageOps.pad(picture, (208, 208))
                )
                altered.save(tmp_path / f"{row.path}.png")
    with pytest.raises(InputError, match="different views"):
        cohort_of(tmp_path)


def test_a_tables_name_that_fits_two_images_is_refused(tmp_path):
    write_slices(tmp_path / "in", lambda label, n, at: f"{label}/{n // 2}-{at}.png")
    (tmp_path / "who.csv").write_text("subject,file\na,0-0.png\n")
    with pytest.raises(InputError, match=r"line 2: this may be .* Give the folders"):
        cohort_of(tmp_path / "in", tmp_path / "who.csv")


def test_mirrored_resized_copies_join_their_person_and_odd_files_are_listed(tmp_path):
    truth = write_slices(tmp_path, nameless)
    for path in [path for path, number in truth.items() if number < 5]:
        ImageOps.mirror(Image.open(tmp_path / path)).resize((128, 128)).save(tmp_path / f"{path}.png")
        truth[f"{path}.png"] = truth[path]
    (tmp_path / "data/train/Non Demented/cut.jpg").write_bytes((tmp_path / path).read_bytes()[:900])
    Image.fromarray(np.uint8(255 * brain_slices(99, 0)[0])).save(tmp_path / "data/train/Non Demented/odd.png")
    assert_same_people(cohort := cohort_of(tmp_path), truth)
    assert list(cohort.excluded["reason"]) == ["it is not a readable JPEG or PNG", "like no other image"]


@pytest.mark.parametrize("fault", ["lone slices", "copies of lone slices", "classes within a person"])
def test_an_untrustworthy_grouping_asks_for_a_table(tmp_path, fault):
    if fault == "classes within a person":
        write_slices(tmp_path, lambda _, n, at: nameless(["CN", "AD"][at % 2], n, at))
    else:
        write_slices(tmp_path, lambda label, n, at: f"{label}/{n}.png", per_class=12)
    for path in list(tmp_path.rglob("*.png")) if fault.startswith("copies") else []:
        Image.open(path).save(path.with_suffix(".jpg"))
    with pytest.raises(InputError, match="Give a table with the columns subject and image"):
        cohort_of(tmp_path)


def test_every_kind_of_pixel_reads_alike(tmp_path):
    truth = brain_slices(0, True)[0]
    grey = Image.fromarray(np.uint8(np.round(255 * truth)))
    hidden = Image.fromarray(np.uint8(np.round(255 * np.where(truth > 0, truth, 1)))).convert("RGBA")
    hidden.putalpha(Image.fromarray(np.uint8(255 * (truth > 0))))
    deep = [Image.fromarray(np.uint16(top * truth)) for top in (4095, 65535)]
    for picture in (grey, grey.convert("RGB"), grey.convert("P"), grey.convert("LA"), hidden, *deep):
        picture.save(tmp_path / "a.png")
        found = scaled(read_pixels(tmp_path, Place(path="a.png")), "maximum")
        np.testing.assert_allclose(found, truth / truth.max(), atol=0.005)


@pytest.mark.parametrize(("size", "reason"), [((8, 8), "blank"), ((6000, 6000), "limit of 25 megapixels")])
def test_a_blank_or_huge_picture_has_a_reason(tmp_path, size, reason):
    Image.new("1", size).save(tmp_path / "a.png")
    with pytest.raises(ScanError, match=reason):
        read_pixels(tmp_path, Place(path="a.png"))


def test_the_real_slices_give_their_200_subjects_when_renamed_and_resized(real_data, tmp_path):
    key, truth = pd.read_csv(real_data / "kaggle4/slices.csv").sample(frac=1, random_state=0), {}
    with zipfile.ZipFile(real_data / "kaggle4/images.zip") as archive:
        for number, row in enumerate(key.itertuples()):
            truth[path := f"{row.label.lower()}/{number}.jpg"] = row.subject
            (tmp_path / path).parent.mkdir(exist_ok=True)
            Image.open(archive.open(row.path)).resize((128, 128)).save(tmp_path / path)
    assert_same_people(cohort_of(tmp_path), truth)
    assert len(set(truth.values())) == 200
