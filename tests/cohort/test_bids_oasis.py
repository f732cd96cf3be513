import pandas as pd
import pytest

from downloads import candidates, cohort_of, dxsum, fates, touch, write_tables
from neurokan.errors import InputError

CLINICA = "sub-ADNI999S9001"


def t1(subject, session="", extra=""):
    folder = f"{subject}/{session}".rstrip("/")
    return f"{folder}/anat/{folder.replace('/', '_')}{extra}_T1w.nii.gz"


def write_sessions(folder, subject, header, *rows):
    (folder / subject / f"{subject}_sessions.tsv").write_text("\n".join([header, *rows]).replace(",", "\t"))


@pytest.mark.parametrize("width", [2, 3])
def test_r7_ids_stay_as_given_and_visits_go_by_number(tmp_path, width):
    first, second, third = (f"ses-M{months:0{width}d}" for months in (48, 72, 108))
    touch(tmp_path, t1(CLINICA, third), t1(CLINICA, first))
    rows = [f"{third},MCI,80,20", f"{second},n/a,77,n/a", f"{first},MCI,75,27", "ses-M00,LMCI,71,28"]
    write_sessions(tmp_path, CLINICA, "session_id,diagnosis,age,MMS", *rows)
    (tmp_path / "participants.tsv").write_text(f"participant_id\tdiagnosis_sc\tsex\n{CLINICA}\tCN\tF\n")
    (row,) = cohort_of(tmp_path).scans.to_dict("records")
    assert row.items() >= {"subject": CLINICA, "session": first, "label": "sMCI"}.items()
    assert row.items() >= {"age": "75", "mmse": "27", "sex": "F"}.items()


def test_sessions_with_any_names_go_by_their_dates(tmp_path):
    touch(tmp_path, t1("sub-01", "ses-post"), t1("sub-01", "ses-pre"))
    rows = ["ses-post,1902-01-05T10:00:00,AD", "ses-pre,1900-02-01T09:00:00,MCI"]
    write_sessions(tmp_path, "sub-01", "session_id,acq_time,diagnosis", *rows)
    assert cohort_of(tmp_path).scans[["session", "label"]].to_numpy().tolist() == [["ses-pre", "pMCI"]]


def test_clinicas_ids_join_adnis_own_tables(tmp_path):
    touch(tmp_path / "bids", t1(CLINICA, "ses-M012"))
    clinical = write_tables(tmp_path / "clinical", dx=dxsum({"999_S_9001": "2@0 2@12 2@36 3@48"}))
    assert fates(cohort_of(tmp_path / "bids", clinical)) == {CLINICA: "pMCI"}


@pytest.mark.parametrize("column", ["group", "Diagnosis", "label", "diagnosis_sc"])
def test_participants_give_labels_and_everyone_is_counted(tmp_path, column):
    touch(tmp_path, t1("sub-007"), t1("sub-7"), "sub-8/func/sub-8_bold.nii", f"derivatives/x/{t1('sub-9')}")
    (tmp_path / "participants.tsv").write_text(
        f"participant_id\t{column}\nsub-007\tCN\nsub-7\tAD\nsub-1\tAD\n"
    )
    assert fates(cohort_of(tmp_path)) == {
        "sub-007": "CN",
        "sub-7": "AD",
        "sub-1": "no scan was found",
        "sub-8": "no T1 scan was found",
    }


def test_the_users_table_beats_the_data_sets_own(tmp_path):
    touch(tmp_path / "bids", t1("sub-01"))
    (tmp_path / "bids/participants.tsv").write_text("participant_id\tgroup\nsub-01\tCN\n")
    clinical = write_tables(tmp_path / "clinical", own="subject,label\n01,AD\n")
    assert fates(cohort_of(tmp_path / "bids", clinical)) == {"sub-01": "AD"}


def test_runs_are_fallbacks_in_order_and_a_phase_image_is_none(tmp_path):
    usable = [t1("sub-01", extra=extra) for extra in ("_run-2", "_run-10", "_ce-gad")]
    touch(tmp_path, *usable, t1("sub-01", extra="_run-1_part-phase"))
    assert [source.image for source in candidates(cohort_of(tmp_path))] == usable


def oasis_files(scan):
    raw = [f"disc1/{scan}/RAW/{scan}_mpr-{number}_anon.hdr" for number in (1, 2)]
    processed = f"disc1/{scan}/PROCESSED/MPRAGE"
    average = f"{processed}/SUBJ_111/{scan}_mpr_n4_anon_sbj_111.hdr"
    return [average, *raw, f"{processed}/T88_111/{scan}_mpr_n4_anon_111_t88_gfc.hdr"]


def test_oasis_takes_the_first_visits_average_and_only_old_controls(tmp_path):
    rows = {
        "0001_MR1": "74,0.5",
        "0001_MR2": "74,",
        "0002_MR1": "55,0",
        "0003_MR1": "20,",
        "0004_MR1": "60,0",
    }
    for scan in rows:
        touch(tmp_path, *oasis_files(f"OAS1_{scan}"))
    table = "ID,M/F,Age,CDR\n" + "".join(f"OAS1_{scan},F,{cells}\n" for scan, cells in rows.items())
    cohort = cohort_of(write_tables(tmp_path, oasis=table))
    assert fates(cohort) == {
        "OAS1_0001": "AD",
        "OAS1_0002": "a control under 60 years of age",
        "OAS1_0003": "no diagnosis is recorded",
        "OAS1_0004": "CN",
    }
    first = next(iter(cohort.index.scans.values()))
    assert [source.image for source in first.candidates] == oasis_files("OAS1_0001_MR1")[:3]


def test_the_real_oasis_1_table(real_data, tmp_path):
    path = real_data / "oasis_tables/oasis_cross-sectional.csv"
    table = pd.read_csv(path)
    touch(tmp_path, *(oasis_files(scan)[0] for scan in table["ID"]))
    cohort = cohort_of(tmp_path, path)
    assert cohort.scans["label"].value_counts().to_dict() == {"AD": 100, "CN": 98}
    assert sorted(cohort.excluded["reason"].value_counts()) == [37, 181]
    rows = table.set_index("ID").loc[cohort.scans["subject"] + "_MR1"]
    assert list(cohort.scans["label"] == "AD") == list(rows["CDR"] > 0)
    assert (cohort.scans[["age", "mmse"]].astype(float) == rows[["Age", "MMSE"]].to_numpy()).all(axis=None)
    assert list(cohort.scans["sex"]) == list(rows["M/F"])


def test_the_real_oasis_2_table(real_data, tmp_path):
    path = real_data / "oasis_tables/oasis_longitudinal.csv"
    table = pd.read_csv(path)
    touch(tmp_path, *(f"OAS2_RAW_PART1/{scan}/RAW/mpr-1.nifti.hdr" for scan in table["MRI ID"]))
    cohort, people = cohort_of(tmp_path, path), table.groupby("Subject ID")
    expected = (
        (people["CDR"].min() > 0).map({True: "AD"}).fillna((people["CDR"].max() == 0).map({True: "CN"}))
    )
    scans = cohort.scans.set_index("subject")
    assert scans["label"].to_dict() == expected.dropna().to_dict()
    assert len(scans) + len(cohort.excluded) == 150
    assert list(scans["age"].astype(int)) == list(people["Age"].first()[scans.index])


def test_a_label_for_one_session_goes_to_that_sessions_scan(tmp_path):
    touch(tmp_path / "bids", t1("sub-01", "ses-M000"), t1("sub-01", "ses-M024"), t1("sub-02", "ses-M000"))
    own = "subject,session,label,age\nsub-01,ses-M024,AD,77\nsub-02,m12,CN,70\n"
    cohort = cohort_of(tmp_path / "bids", write_tables(tmp_path / "clinical", own=own))
    assert cohort.scans[["session", "label", "age"]].to_numpy().tolist() == [["ses-M024", "AD", "77"]]
    assert fates(cohort)["sub-02"] == "no T1 scan of the labelled visit was found"


def test_each_person_has_their_own_best_source_of_a_label(tmp_path):
    touch(tmp_path, *(t1(f"sub-{number}", "ses-M000") for number in (1, 2, 3, "OASIS10004")))
    write_sessions(tmp_path, "sub-1", "session_id,diagnosis,group", "ses-M000,AD,drug")
    write_sessions(tmp_path, "sub-2", "session_id,diagnosis")
    write_sessions(tmp_path, "sub-3", "session_id,diagnosis", "ses-M000,n/a", "ses-M012,AD")
    rows = "participant_id,group,diagnosis_sc,age_bl\nsub-1,CN,,\nsub-2,CN,,\nsub-3,,LMCI,\n"
    rows += "sub-OASIS10004,,CN,43\n"
    (tmp_path / "participants.tsv").write_text(rows.replace(",", "\t"))
    assert list(fates(cohort_of(tmp_path)).values()) == [
        "AD",
        "CN",
        "pMCI",
        "a control under 60 years of age",
    ]


def test_two_data_sets_that_share_an_id_are_not_merged(tmp_path):
    touch(tmp_path, f"a/{t1('sub-01')}", f"b/{t1('sub-01')}")
    (tmp_path / "b" / t1("sub-01")).write_bytes(b"another head")
    with pytest.raises(InputError, match="sub-01 in a/ and in b/"):
        cohort_of(tmp_path)


def test_loose_oasis_visits_keep_their_own_labels(tmp_path):
    touch(tmp_path / "in", *(f"OAS2_0018_MR{number}.nii" for number in (1, 2, 3)))
    clinical = write_tables(tmp_path / "c", own="subject,label\nOAS2_0018_MR1,CN\nOAS2_0018_MR3,AD\n")
    assert list(fates(cohort_of(tmp_path / "in", clinical)).values()) == ["CN", "AD", "no label"]
