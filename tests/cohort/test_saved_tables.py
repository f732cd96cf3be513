"""A table that went through a spreadsheet gives the same cohort, or a message that names the cause."""

import io
import re
from datetime import date

import pandas as pd
import pytest

from downloads import cohort_of, dxsum, fates, series, touch, write_tables
from neurokan.cohort.given_folds import unmatched_subjects, with_given_folds
from neurokan.cohort.tasks import Task
from neurokan.errors import InputError
from neurokan.preprocess.overrules import read_overrules

HISTORIES = {"999_S_9001": "1@0 1@12", "999_S_19002": "2@0 2@12 3@24", "999_S_0003": "2@0 2@36"}
FATES = dict(zip(HISTORIES, ["CN", "pMCI", "sMCI"], strict=True))
CLEAN = dxsum(HISTORIES)
NO_PTID = re.sub(r"PTID,|999_S_\d+,", "", CLEAN)


@pytest.fixture
def read(tmp_path):
    touch(tmp_path / "images", *map(series, HISTORIES))
    return lambda text: fates(cohort_of(tmp_path / "images", write_tables(tmp_path, dx=text) / "dx.csv"))


def dated(spell, text=CLEAN):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda found: spell(date.fromisoformat(found[0])), text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            dated(f'"{{:{form}}}"'.format)
            for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y%m%d")
        ),
        dated("{} 00:00:00".format),
        dated(lambda day: str((day - date(1899, 12, 30)).days)),
        "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,id,,date,code\n", 1),
        CLEAN.lower().replace("\n", "\r"),
        "Export of 2026\n\n" + CLEAN + ",,,,,\nTotal,,75032,,,13\n",
        NO_PTID.replace("19002", '"19,002"').replace("9001", "9001.0"),
        NO_PTID.replace(",", ";").replace("19002", "19.002").replace(";1\n", ";1,0\n"),
        CLEAN.replace(",1\n", ",CN\n").replace(",2\n", ",MCI\n").replace(",3\n", ",Dementia\n"),
        CLEAN.replace("\n", ",caf\xe9\n").encode("cp1252"),
    ],
)
def test_the_labels_do_not_depend_on_how_the_table_was_saved(read, text):
    assert read(text) == FATES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dated("03/04/{:%Y}".format), "line 2: the date 03/04/2010 is ambiguous: 2010-03-04 or 2010-04-03"),
        (dated("{:%y-%m-%d}".format), "line 2: the date 10-03-20 is ambiguous"),
        (
            dated(lambda day: f"{day:%d/%m/%Y}" if day.year == 2010 else f"{day:%m/%d/%Y}"),
            "line 3: .*no date",
        ),
        (dated("{:%b %Y}".format), "line 2: EXAMDATE 'Mar 2010' is no date"),
        (dated(lambda _: "########"), "line 2: .*no date"),
        (CLEAN.replace(",3\n", ",7\n"), "line 6: DIAGNOSIS '7' is none"),
        (NO_PTID.replace("9001", "x"), "line 2: neither PTID nor RID"),
        (CLEAN.encode("utf-16"), "Save it as CSV UTF-8"),
        ("", "It is empty"),
    ],
)
def test_what_cannot_be_known_is_named_not_guessed(read, text, message):
    with pytest.raises(InputError, match=f"dx.csv.*{message}"):
        read(text)


def test_a_workbook_holds_real_dates_and_several_tables(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "all.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"RID": [9001], "PTGENDER": [2]}).to_excel(book, sheet_name="people", index=False)
        pd.read_csv(io.StringIO(NO_PTID), parse_dates=["EXAMDATE"]).to_excel(
            book, sheet_name="dx", startrow=2
        )
    cohort = cohort_of(tmp_path / "images", tmp_path / "all.XLSX")
    assert fates(cohort) == FATES
    assert cohort.scans.set_index("subject")["sex"]["999_S_9001"] == "F"


def test_ids_in_a_workbook_stay_text(tmp_path):
    touch(tmp_path, "a.nii")
    table = {"Subject": ["007", 7], "image": "a.nii", "label": [0, 0.5], "BMI": [21.1, None]}
    pd.DataFrame(table).to_excel(tmp_path / "own.xlsx", index=False)
    assert cohort_of(tmp_path / "own.xlsx").scans.to_numpy().tolist() == [
        ["007", "", "a.nii", "0", "21.1"],
        ["7", "", "a.nii", "0.5", ""],
    ]


@pytest.mark.parametrize("day", ["20/03/2010", "3/20/2010", "40257"])
def test_an_overrule_finds_a_session_whose_date_was_respelled(tmp_path, day):
    scans = pd.DataFrame({"subject": "a", "session": ["2010-03-20", "2011-03-20", "bl"], "image": ""})
    write_tables(tmp_path, mine=f"subject,session,status\na,{day},failed\na,BL,ok\n")
    assert read_overrules(tmp_path / "mine.csv", scans) == {0: False, 2: True}


def test_a_row_of_splits_without_its_repeat_is_no_repeat_of_its_own(tmp_path):
    def folds(repeat):
        write_tables(tmp_path, splits=f"subject,repeat,role\na,1,Train.\nb,{repeat},test\n")
        scans = pd.DataFrame({"subject": ["a", "b"], "label": "CN"})
        tasks = {"t": Task(class_of={"CN": "CN"}, classes=["CN"])}
        return with_given_folds(tasks, scans, tmp_path / "splits.csv", None)["t"].folds

    assert [fold.of for fold in folds("1.0")] == [{"a": "train", "b": "test"}]
    with pytest.raises(InputError, match="line 3: the repeat is '#N/A'"):
        folds("#N/A")


def test_a_misspelt_subject_in_the_splits_is_named_on_both_sides(tmp_path):
    def notes(second):
        write_tables(tmp_path, splits=f"subject,fold\nP1,1\n{second},2\np3,2\n")
        scans = pd.DataFrame({"subject": labels.keys(), "label": labels.values()})
        tasks = {"t": Task(class_of={"CN": "CN"}, classes=["CN"])}
        tasks = with_given_folds(tasks, scans, tmp_path / "splits.csv", None)
        return list(unmatched_subjects(tasks, labels, tmp_path / "splits.csv"))

    labels = {"p1": "CN", "p2": "CN", "p3": "sMCI", "p4": "sMCI"}
    assert notes("p2") == []
    assert notes("q2") == [
        "Subjects in splits.csv who are not in the cohort: 1 (q2).",
        "Subjects of task t who are not in splits.csv, and not used: 1 (p2).",
    ]
