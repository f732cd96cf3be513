import shutil
import subprocess
import sys

import pytest

from samples import ROOT


@pytest.fixture(scope="session")
def run():
    """Call `neurokan` or `snakemake` as a user would."""

    def call(program, *arguments, status=0, **options):
        command = [sys.executable, "-m", program, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return call


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A copy of the project to edit, with the default study whatever a user has filled in here."""
    folder = tmp_path_factory.mktemp("a clone")
    for name in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, folder / name, copy_function=shutil.copy)
    for name in ("Snakefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    (folder / "config/config.yaml").write_text("images: null")
    return folder
