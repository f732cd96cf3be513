import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurokan.files import atomic
from neurokan.tables import read_tsv, write_tsv


@given(st.lists(st.text("=+-@'\"\t 07.aNé", max_size=5), min_size=1, max_size=5))
def test_text_comes_back_as_it_was(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("table") / "table.tsv"
    write_tsv(path, pd.DataFrame({"subject": cells, "other": "x"}))
    assert list(read_tsv(path)["subject"]) == cells


def test_formulas_are_disarmed_and_numbers_are_not(tmp_path):
    write_tsv(tmp_path / "t.tsv", pd.DataFrame({"a": ["=1+1", "-4", "-x", "007"], "b": [-0.5, 1, 2, 3]}))
    assert (tmp_path / "t.tsv").read_text() == "a\tb\n'=1+1\t-0.5\n-4\t1.0\n'-x\t2.0\n007\t3.0\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
