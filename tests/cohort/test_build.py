import zipfile

import pytest

from downloads import cohort_of, fates, touch
from neurokan.errors import InputError

CLEAN = "subject,image,label,age\n007,scans/a.nii,CN,70\n7,scans/b.nii,AD,80\n"


def from_table(folder, text, tasks=None):
    touch(folder, "scans/a.nii")
    (folder / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return cohort_of(folder / "table.csv", None, tasks)


def with_labels(folder, labels, tasks=None):
    rows = "".join(f"s{number},scans/a.nii,{label}\n" for number, label in enumerate(labels))
    return from_table(folder, "subject,image,label\n" + rows, tasks)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n").replace("/", "\\"),
        "\ufeff" + CLEAN.replace("subject,image,label", '"Subject","IMAGE","Label"'),
        "My study, 2026\n\n" + CLEAN.replace("70\n", "70\n,,,\n\n"),
        CLEAN.replace("CN", "CN.").replace("AD", "\uff21\uff24"),
        CLEAN.replace("CN", "cn").replace("\n", ",\n"),
        "age,label,image,subject\n80,AD,scans/b.nii,7\n70,CN,scans/a.nii,007",
    ],
)
def test_a_table_gives_one_cohort_however_it_was_saved(tmp_path, text):
    scans = from_table(tmp_path, text).scans
    assert list(scans) == ["subject", "session", "image", "label", "age"]
    assert scans.to_numpy().tolist() == [
        ["007", "", "scans/a.nii", "CN", "70"],
        ["7", "", "scans/b.nii", "AD", "80"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,path\n1,a.nii", "no header row with the columns subject and image"),
        ("subject,image\n", "no rows"),
        (CLEAN + "8,scans/c.nii,AD,80,5\n", "line 4: more cells than columns"),
        (CLEAN + ",scans/c.nii,AD,80\n", "line 4: the subject is empty"),
        (CLEAN + '8,"scans/c.nii,AD,80\n9,d.nii,CN,1\n', "Check its quotes"),
        (CLEAN.replace(",age", ",Label"), "two columns named label"),
        (CLEAN.encode("utf-16"), "Save it as CSV UTF-8"),
        (CLEAN.replace("scans/", "elsewhere/"), "relative to the table"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        from_table(tmp_path, text)


def test_everyone_is_kept_or_has_one_reason(tmp_path):
    extra = "007,scans/a.nii,CN\nb,1.nii,CN\nB,2.nii,AD\nc,3.nii,n/a\nd,,AD\ne,4.nii,FTD\n7,again.nii,\n"
    cohort = from_table(tmp_path, CLEAN + extra)
    assert cohort.scans[["subject", "label"]].to_numpy().tolist() == [["007", "CN"], ["7", "AD"], ["7", "AD"]]
    assert fates(cohort) == {
        "007": "CN",
        "7": "AD",
        "b": "conflicting labels",
        "c": "no label",
        "d": "no image is named",
        "e": "the label FTD is in no task",
    }
    assert list(cohort.images["use"][:2]) == ["chosen", "listed twice"]


def test_ids_that_look_alike_get_their_own_files(tmp_path):
    ids = ["a_1", "a-1", "A1", "../x", "名", "字"]
    cohort = from_table(tmp_path, "subject,image\n" + "".join(f"{name},scans/a.nii\n" for name in ids))
    names = [name.removeprefix("sub-") for name in cohort.index.scans]
    assert len({name.lower() for name in names}) == len(ids)
    assert all(name.isascii() and name.isalnum() for name in names)


def test_a_folder_gives_subjects_and_labels(tmp_path):
    touch(tmp_path, "CN/a.nii.gz", "CN/._a.nii.gz", "CN/notes.txt", "ad/b.NII", "ad/c/1.dcm", "ad/c/2.dcm")
    touch(tmp_path, "CN/d/2019/IM1", "CN/d/2021.nii", "DICOMDIR")
    (tmp_path / "CN/loop").symlink_to(tmp_path)
    assert cohort_of(tmp_path).scans.to_numpy().tolist() == [
        ["a", "", "CN/a.nii.gz", "CN"],
        ["b", "", "ad/b.NII", "AD"],
        ["c", "", "ad/c", "AD"],
        ["d", "2019", "CN/d/2019", "CN"],
        ["d", "2021", "CN/d/2021.nii", "CN"],
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["batch/a.nii", "batch/b.nii"], [["a", ""], ["b", ""]]),
        (["a/t1.nii", "b/t1.nii"], [["a", ""], ["b", ""]]),
        (["all/NC/a.nii", "all/ill/b.nii"], [["a", "NC"], ["b", "ill"]]),
    ],
)
def test_other_folder_layouts(tmp_path, files, expected):
    touch(tmp_path, *files)
    assert cohort_of(tmp_path).scans[["subject", "label"]].to_numpy().tolist() == expected


def test_each_of_several_zips_is_a_folder_and_beside_scans_none_is_read(tmp_path):
    for archive, member in {"AD/p1": "1.dcm", "AD/p2": "p2/1.dcm", "CN": "p3.nii"}.items():
        (tmp_path / archive).parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(tmp_path / f"{archive}.zip", "w") as opened:
            opened.writestr(member, "")
    assert fates(cohort_of(tmp_path)) == {"p1": "AD", "p2": "AD", "p3": "CN"}
    touch(tmp_path, "CN/p4.nii", "cut off.zip")
    assert fates(cohort_of(tmp_path)) == {"p4": "CN"}


def test_a_clinical_table_finds_its_subjects_at_any_depth(tmp_path):
    touch(tmp_path, "in/site/P1/t1.nii", "in/site/p2.nii", "in/p3.nii")
    (tmp_path / "c.csv").write_text("subject,label,age\np1,CN,70\np2,AD,71\np4,AD,72\n")
    cohort = cohort_of(tmp_path / "in", tmp_path / "c.csv")
    assert cohort.scans[["subject", "label", "age"]].to_numpy().tolist() == [
        ["p1", "CN", "70"],
        ["p2", "AD", "71"],
    ]
    assert cohort.excluded.to_numpy().tolist() == [
        ["p3", "p3.nii", "no label", ""],
        ["p4", "", "no scan was found", ""],
    ]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["AD", "CN"], {"cn-ad": ["CN", "AD"]}),
        (["AD", "CN", "PMCI", "smci"], {"cn-ad": ["CN", "AD"], "smci-pmci": ["sMCI", "pMCI"]}),
        (["Mild Demented", "non_demented"], {"stages": ["NonDemented", "MildDemented"]}),
        (["demented", "healthy"], {"labels": ["healthy", "demented"]}),
    ],
)
def test_a_task_runs_when_its_labels_are_present(tmp_path, labels, classes):
    tasks = with_labels(tmp_path, labels * 4).index.tasks
    assert {name: task.classes for name, task in tasks.items()} == classes


def test_a_task_can_merge_labels(tmp_path):
    mapping = {"absent": "well", "b": "ill", "c": "ill", "a": "well"}
    index = with_labels(tmp_path, "aaaabbcc", {"mine": mapping}).index
    assert index.tasks["mine"].classes == ["well", "ill"]


@pytest.mark.parametrize(
    ("labels", "note"),
    [
        ([""] * 8, "No scan has a label"),
        (["CN"] * 8, "needs two classes"),
        (["x", "y"] * 4, "tasks.mine={HEALTHY_LABEL: control, OTHER_LABEL: patient}"),
        (["CN"] * 4 + ["AD"] * 3, "has 4 CN, 3 AD"),
    ],
)
def test_without_a_task_the_scans_stay_and_the_cause_is_given(tmp_path, labels, note):
    index = with_labels(tmp_path, labels).index
    assert (len(index.scans), index.tasks) == (len(labels), {})
    assert note in index.notes[0]


def test_masks_and_other_contrasts_in_a_folder_are_no_scans(tmp_path):
    scans = ["AD/p1/T1.nii", "AD/p1/T2.nii", "AD/p2/brainmask.nii", "CN/p3.nii"]
    touch(tmp_path, *scans, "AD/p1/FLAIR.nii", "AD/p1/T1_brain_mask.nii.gz", "CN/p3_seg.nii")
    cohort = cohort_of(tmp_path)
    assert cohort.scans["image"].to_list() == scans
    assert cohort.images["use"].to_list().count("not a T1 scan, by its name") == 3
