"""Run whole studies as a user would."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter

from neurokan.config.resolve import resolve
from neurokan.tables import read_tsv
from samples import ROOT

SMALL = {"preprocess": {"engine": "none"}, "training": {"folds": 2, "epochs": 30, "device": "cpu"}}


def call(program, *arguments, status=0, prefix=(), **options):
    command = [*prefix, sys.executable, "-m", program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def copy_project(folder):
    """A fresh clone to edit, with the default study whatever a user has filled in here."""
    for name in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, folder / name, copy_function=shutil.copy)
    for name in ("Snakefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    (folder / "config/config.yaml").write_text("images: null")
    return folder


class Study:
    """A small one of registered volumes, with a clone of its own."""

    def __init__(self, folder):
        self.folder, self.clone = folder, copy_project(folder / "clone")
        self.table, self.out = folder / "in put/table.csv", folder / "out"

    def arguments(self, **settings):
        settings = resolve(SMALL, {"images": str(self.table), "out": str(self.out)}, settings)
        (self.folder / "study.json").write_text(json.dumps(settings))
        return ["--configfile", str(self.folder / "study.json"), "--cores=16"]

    def snakemake(self, *arguments, status=0, prefix=(), **settings):
        arguments = [*self.arguments(**settings), *arguments]
        return call("snakemake", *arguments, status=status, prefix=prefix, cwd=self.clone)

    def start(self, *arguments, **settings):
        """In a process group of its own, to be killed."""
        command = [sys.executable, "-m", "snakemake", *self.arguments(**settings), *arguments]
        with (self.folder / "console").open("w") as console:
            return subprocess.Popen(command, cwd=self.clone, stdout=console, stderr=console, process_group=0)

    def planned(self, *arguments, **settings):
        """The number of jobs of each rule in a dry run."""
        said = self.snakemake("-n", *arguments, **settings).stdout
        return Counter(re.findall(r"^ *(?:local)?(?:rule|checkpoint) (?!all)(\w+):", said, re.M))

    def ran(self, *arguments, **settings):
        """The jobs of a real run, by the names of their logs."""
        before = self._log_times()
        self.snakemake(*arguments, **settings)
        return {name for name, time in self._log_times().items() if time != before.get(name)}

    def _log_times(self):
        logs = self.out / "logs"
        return {str(log.relative_to(logs))[:-4]: log.stat().st_mtime_ns for log in logs.rglob("*.log")}

    def results(self):
        """Every file that a user gets, but for the time that each epoch took."""
        files = (path.relative_to(self.out) for path in self.out.rglob("*") if path.is_file())
        return {
            str(path): read_tsv(self.out / path).drop(columns="seconds").to_csv()
            if path.name == "history.tsv"
            else (self.out / path).read_bytes()
            for path in files
            if path.parts[0] not in ("logs", "work", ".snakemake")
        }
