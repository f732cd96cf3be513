"""Raw ADNI downloads. R1 to R6 are faults that users of other tools have met."""

import shutil
import zipfile
from datetime import date

import pytest

from downloads import candidates, cohort_of, dxsum, fates, series, touch, visits, write_tables
from neurokan.cohort.layouts.adni_series import why_unusable
from neurokan.errors import InputError

ONE = "999_S_9001"
HISTORIES = {
    ONE: "1@0 1@12",
    "999_S_9002": "2@0 2@12 3@24",
    "999_S_19002": "2@0 2@36",
    "998_S_0007": "3@0 3@12",
    "999_S_9005": "2@0 1@12",
}
FATES = dict(zip(HISTORIES, ["CN", "pMCI", "sMCI", "AD", "the diagnosis reverted"], strict=True))


@pytest.fixture
def images(tmp_path):
    touch(tmp_path / "images", *map(series, HISTORIES))
    return tmp_path / "images"


def old_dxsum():
    changes = {(1, 1): 1, (2, 2): 2, (3, 3): 3, (2, 3): 5, (2, 1): 7}
    text = "Phase,RID,VISCODE,EXAMDATE,DXCHANGE,DXCURREN,DIAGNOSIS\n"
    for subject, history in HISTORIES.items():
        (before, _, day), *later = visits(history)
        text += f"ADNI1,{int(subject[6:])},bl,{day},,{before},\n"
        for code, _, day in later:
            text += f"ADNI2,{int(subject[6:])},v06,{day},{changes[before, code]}.0,-4,NA\n"
            before = code
    return text


def adnimerge():
    text = "RID,COLPROT,PTID,VISCODE,EXAMDATE,DX.bl,AGE,PTGENDER,PTEDUCAT,APOE4,MMSE,DX\n"
    for subject, history in HISTORIES.items():
        for code, months, day in visits(history):
            word = ["", "NL", "MCI", "MCI to Dementia"][code]
            cells = (
                f"m{months},{day},,70.5,Female,16,1,20,{word}" if months else f"bl,{day},{word},70.5,,,,27,"
            )
            text += f"{int(subject[6:])},ADNI1,{subject},{cells}\n"
    return text + "19002,ADNI1,999_S_19002,m99,2018-01-01,,70.5,Female,16,1,,\n"


@pytest.mark.parametrize(
    "tables",
    [
        {"DXSUM_28Jan2026": dxsum(HISTORIES)},
        {"DXSUM_PDXCONV_ADNIALL": old_dxsum()},
        {"any name": adnimerge()},
        {"new": dxsum(HISTORIES), "old": old_dxsum(), "merge": adnimerge(), "notes": "a,b\n1,2\n"},
    ],
)
def test_r1_r2_any_one_diagnosis_table_is_enough(images, tmp_path, tables):
    assert fates(cohort_of(images, write_tables(tmp_path / "clinical", **tables))) == FATES


def test_r1_without_diagnoses_the_error_says_what_was_found_and_what_to_download(images, tmp_path):
    collection = f'"Image Data ID","Subject","Group","Acq Date"\n"I1","{ONE}","AD","3/20/2010"\n'
    clinical = write_tables(
        tmp_path / "clinical", people="RID,PTGENDER\n9001,2\n", mine=collection, x="a,b\n"
    )
    with pytest.raises(InputError, match=r"(?s)people.csv \(PTDEMOG\).*x.csv.*DXCURREN.*download.*DXSUM"):
        cohort_of(images, clinical)
    assert "download Diagnostic Summary" in cohort_of(images).index.notes[0]


def test_tables_beside_the_images_are_found_even_in_a_zip(images):
    with zipfile.ZipFile(images / "study data.zip", "w") as archive:
        archive.writestr("a/DXSUM.csv", dxsum(HISTORIES))
    assert fates(cohort_of(images)) == FATES


def test_dxsum_wins_a_visit_and_adnimerge_adds_the_ones_it_lacks(images, tmp_path):
    histories = HISTORIES | {ONE: "3@1 3@13", "999_S_19002": "2@0"}
    clinical = write_tables(tmp_path / "clinical", a=adnimerge(), b=dxsum(histories))
    assert fates(cohort_of(images, clinical)) == FATES | {ONE: "AD"}


@pytest.mark.parametrize(
    ("code", "expected"), [("m24", "pMCI"), ("m60", "sMCI"), ("", "a diagnosis has no date")]
)
def test_a_diagnosis_without_a_date_is_placed_by_its_visit_code(images, code, expected):
    history = "2@0" if code == "m24" else "2@0 2@36"
    write_tables(images, dx=dxsum({ONE: history}) + f"ADNI3,{ONE},9001,{code},,3\n")
    assert fates(cohort_of(images))[ONE] == expected


@pytest.mark.parametrize("born", ["07/1939", "Jul-39", "7/1/1939", "01/07/1939", "1939-07-01", "14427"])
def test_covariates_are_those_at_the_scan(images, born):
    people = f"RID,VISDATE,PTGENDER,PTDOB,PTEDUCAT\n9001,2010-03-01,-4,,-4\n9001,2012-01-01,2,{born},16\n"
    mmse = "RID,VISDATE,MMDATE,MMSCORE\n9001,2010-03-19,1,-1\n9001,2010-03-01,1,29\n9001,2011-03-01,1,25\n"
    write_tables(images, dx=dxsum({ONE: "1@0"}), people=people, mmse=mmse)
    (images / f"ADNI_{ONE}_MPRAGE_S5_I1.xml").write_text('<protocol term="Field Strength">2.9</protocol>')
    (row,) = cohort_of(images).scans.to_dict("records")
    expected = {"age": "70.7", "sex": "F", "education": "16", "mmse": "29"}
    assert row.items() >= (expected | {"site": "999", "phase": "ADNI2", "field_strength": "3"}).items()


@pytest.mark.parametrize("born", ["2026-01-28", "1/1/2028"])
def test_a_birth_date_that_a_spreadsheet_spoiled_gives_way_to_the_year(images, born):
    write_tables(images, dx=dxsum({ONE: "1@0"}), people=f"RID,PTGENDER,PTDOB,PTDOBYY\n9001,2,{born},1928\n")
    assert cohort_of(images).scans["age"][0] == "81.7"


def test_adnimerges_age_is_that_at_baseline(tmp_path):
    touch(tmp_path, series(ONE, day=date(2011, 3, 20)))
    (row,) = cohort_of(write_tables(tmp_path, merge=adnimerge())).scans.to_dict("records")
    assert (row["age"], row["mmse"], row["sex"], row["apoe4"]) == ("71.5", "20", "F", "1")


@pytest.mark.parametrize(
    ("best_first", "prefer"),
    [
        (
            ["MPRAGE", "MPRAGE_Repeat", "MPRAGE_SENSE2", "MPRAGE_GRAPPA2_rpt", "MT1__GradWarp__N3m"],
            "original",
        ),
        (["Sag_IR-SPGR", "IR-SPGR_w_acceleration", "ORIG_Accelerated_Sag_IR-FSPGR", "3D_T1_SAG"], "original"),
        (["Accelerated_Sagittal_MPRAGE__MSV22_", "CS_Sagittal_MPRAGE__MSV22_", "MPRAGE_ND"], "original"),
        (["MPR____N3", "MPR____N3__Scaled", "MPR____N3__Scaled_2", "MPR-R____N3", "MPRAGE"], "processed"),
        (["MPR__GradWarp__B1_Correction__N3", "MPR__GradWarp__B1_Correction", "MPR__GradWarp"], "processed"),
    ],
)
def test_r3_r4_the_choice_is_among_what_is_on_disk(tmp_path, best_first, prefer):
    for number, description in enumerate(reversed(best_first), 1):
        name = f"x_S1_I{number}.{'nii' if prefer == 'processed' else 'dcm'}"
        touch(tmp_path, series(ONE, description, "S1", name))
        cohort = cohort_of(tmp_path, prefer=prefer)
        assert [source.image.split("/")[2] for source in candidates(cohort)] == best_first[-number:]
        assert cohort.scans["image_id"][0] == f"I{number}"


def test_of_equal_series_the_first_acquired_is_chosen_and_an_s_folder_is_split(tmp_path):
    touch(tmp_path, series(ONE, last="I5", time="09_10_00.0"))
    touch(tmp_path, *(series(ONE, last="S1", name=f"x_{n}_S1_I{i}.dcm") for n in (1, 2) for i in (10, 9)))
    assert [source.ending for source in candidates(cohort_of(tmp_path))] == ["_I9.dcm", "_I10.dcm", ""]


@pytest.mark.parametrize(
    "description",
    """Localizer 3-plane_localizer AAHead_Scout_MPR_sag B1-Calibration_Body ASSET_Cal Cal_8HRBRAIN
    Field_Mapping
    Double_TSE Sagittal_3D_FLAIR_MPR_Cor Accelerated_Sagittal_MPRAGE_MPR_Tra Axial_T2-Star Axial_MB_DTI relCBF
    Axial_rsfMRI__Eyes_Open_ Axial_3D_PASL MoCoSeries HighResHippocampus MPR__GradWarp__N3__Scaled__-_Mask
    Spatially_Normalized,_Masked_and_N3_corrected_T1_image HarP_135_final_release_2015""".split(),  # noqa: SIM905
)
def test_other_series_are_never_taken_for_a_t1(description):
    assert why_unusable(description) == "not a T1 scan"


def test_r5_r6_everyone_has_one_fate(tmp_path):
    histories = {
        ONE: "1@0",
        "999_S_9003": "1@0",
        "999_S_9004": "1@0",
        "999_S_9006": "2@0 1@12 2@24 2@36 1@48 3@72",
        "381_S_10021": "1@0",
        "381_S_6001": "3@0",
    }
    touch(tmp_path, *map(series, [ONE, "999_S_9002", "999_S_9006", "381_S_10021", "381_S_6001"]))
    touch(tmp_path, series("999_S_9003", "Localizer"), series("999_S_9003", "Mystery"))
    cohort = cohort_of(write_tables(tmp_path, dx=dxsum(histories)))
    assert fates(cohort) == {
        ONE: "CN",
        "381_S_6001": "AD",
        "381_S_10021": "withdrawn by ADNI",
        "999_S_9002": "not in the diagnosis tables",
        "999_S_9003": "no T1 scan was found",
        "999_S_9004": "no scan was found",
        "999_S_9006": "the diagnosis reverted",
    }
    assert "unknown series description" in set(cohort.images["use"])
    assert fates(cohort_of(tmp_path, keep_withdrawn=True))["381_S_10021"] == "CN"


def test_the_earliest_visit_with_a_diagnosis_decides_and_no_later_one_is_tried(tmp_path):
    touch(tmp_path, *(series(ONE, day=date(year, 3, 20)) for year in (2008, 2010, 2011)))
    cohort = cohort_of(write_tables(tmp_path, dx=dxsum({ONE: "2@0 2@12 2@36 3@48"})))
    assert cohort.scans[["session", "label"]].to_numpy().tolist() == [["2010-03-20", "sMCI"]]
    assert list(cohort.images["use"]) == ["from another visit", "chosen", "from another visit"]
    assert "CN at the scan" in fates(cohort_of(write_tables(tmp_path, dx=dxsum({ONE: "1@0 3@12"}))))[ONE]


def test_zips_give_the_same_cohort_as_their_folders(images, tmp_path):
    clinical = write_tables(tmp_path / "clinical", dx=dxsum(HISTORIES))
    archive = tmp_path / "zips" / "part (1).zip"
    shutil.make_archive(archive.with_suffix(""), "zip", images)
    expected = cohort_of(images, clinical).scans
    assert cohort_of(archive, clinical).scans.equals(expected)
    assert cohort_of(archive.parent, clinical).scans.equals(expected)
    shutil.copy(archive, images)
    assert cohort_of(images, clinical).scans.equals(expected)
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"part \(1\).zip cannot be read as a zip.*Download it again"):
        cohort_of(archive.parent, clinical)


def test_the_users_own_labels_serve_for_an_adni_download(images, tmp_path):
    clinical = write_tables(tmp_path / "clinical", own=f"subject,label\n{ONE},AD\n")
    assert fates(cohort_of(images, clinical))[ONE] == "AD"
    touch(tmp_path / "groups", f"AD/{series(ONE)}", f"CN/{series('999_S_9002')}")
    assert fates(cohort_of(tmp_path / "groups")) == {ONE: "AD", "999_S_9002": "CN"}
    with pytest.raises(InputError, match="labels in two ways"):
        cohort_of(images, write_tables(clinical, dx=dxsum(HISTORIES)))


def test_files_taken_out_of_their_folders_are_dated_by_the_collections_list(tmp_path):
    touch(tmp_path / "flat", f"ADNI_{ONE}_MR_MPR____N3_Br_20200319113623975_S11_I555.nii")
    clinical = write_tables(tmp_path / "clinical", dx=dxsum({ONE: "1@0"}))
    assert fates(cohort_of(tmp_path / "flat", clinical)) == {ONE: "the scan's date is unknown"}
    write_tables(
        clinical, mine=f'"Image Data ID","Subject","Group","Acq Date"\n"555","{ONE}","AD","3/04/2010"\n'
    )
    cohort = cohort_of(tmp_path / "flat", clinical)
    assert cohort.scans[["session", "label"]].to_numpy().tolist() == [["2010-03-04", "CN"]]
    assert cohort_of(tmp_path).scans["label"].to_list() == ["CN"]


def test_an_own_label_can_name_its_image_and_a_stray_copy_is_not_a_second_person(tmp_path):
    touch(tmp_path / "in", series(ONE), series(ONE, last="I2", day=date(2012, 1, 1)), f"nifti/{ONE}.nii.gz")
    cohort = cohort_of(
        tmp_path / "in", write_tables(tmp_path / "c", own=f"subject,label,image_id\n{ONE},AD,2\n")
    )
    assert cohort.scans[["session", "image_id"]].to_numpy().tolist() == [["2012-01-01", "I2"]]
    assert "outside the data set's layout" in set(cohort.images["use"])
