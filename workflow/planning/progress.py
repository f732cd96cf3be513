"""One line of progress with the time remaining, in place of Snakemake's paragraph for each job.

Snakemake's log file keeps everything, and dry runs, `--verbose` and `-p` show it all as usual.
"""

import logging
import re
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from planning.failures import failure, last_lines
from planning.outcome import outcome

_JOBS_WEIGHED_A_SECOND = 2000  # so that a large study spends little on its progress line
_STEP = re.compile(r" (\d+)/([1-9]\d*)$")
_CHATTER = (
    "Assuming",
    "Building DAG",
    "Conda environments:",
    "Config file",
    "SLURM run ID",
    "Updating",
    "Using shell",
)


class Progress:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._guesses: dict[int | str, Callable[[Any], float]] = {}  # by a rule's place, then its name
        self._pending: dict[int, Any] = {}
        self._threads: dict[str, int] = {}
        self._checkpoints: list[int] = []
        self._started: dict[int, float] = {}
        # By rule, over finished jobs: their ratio is how this machine compares with the guess.
        self._took: dict[str, float] = defaultdict(float)
        self._guessed: dict[str, float] = defaultdict(float)
        self._done = 0
        self._began = 0.0
        self._failures: dict[int, str] = {}  # until a retry succeeds
        self._stopped_by = ""
        self._warnings: set[str] = set()
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._terminal = sys.stderr.isatty()
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and workflow.is_main_process:
                handler.addFilter(self._observe)

    def expect(self, seconds: Callable[[Any], float]) -> None:
        """A guess, from its wildcards, at how long one job takes of the rule that is being declared."""
        self._guesses[len(self._workflow.rules)] = seconds

    def start(self) -> None:
        names = [rule.name for rule in self._workflow.rules]
        self._guesses = {names[int(place)]: guess for place, guess in self._guesses.items()}
        self._began = time.monotonic()
        self._plan()
        self._ticker.start()

    def finish(self) -> None:
        self._stop.set()
        self._ticker.join()
        took = f"Ran {self._done} job{'s' * (self._done != 1)} in {duration(time.monotonic() - self._began)}."
        self._say(self._stopped_by or "\n".join(dict.fromkeys(self._failures.values())) or took)

    def refuse(self, message: str) -> NoReturn:
        """Stop the run from inside a rule's planning. Once jobs run, Snakemake drops an exit's message."""
        self._stopped_by = message
        sys.exit(message)

    def print_outcome(self) -> None:
        targets = {job.name for job in self._workflow.dag.targetjobs}
        if text := outcome(targets, predicting=self._workflow.is_rule("predict")):
            print(text, flush=True)

    def _observe(self, record: logging.LogRecord) -> bool:
        """Follow Snakemake's events, and say whether the console should show this one."""
        event, fields, output = getattr(record, "event", None), vars(record), self._workflow.output_settings
        with self._lock:
            if event == LogEvent.JOB_STARTED and self._began:
                self._started |= dict.fromkeys(self._members(fields["jobs"]), time.monotonic())
                if not self._started.keys() <= self._pending.keys() or self._awaiting_cohort():
                    self._plan()
            elif event == LogEvent.JOB_FINISHED and self._began:
                self._finished(fields["job_id"])
            elif event == LogEvent.JOB_ERROR:
                self._started.pop(fields["jobid"], None)
                if not fields["indent"]:  # which marks a member of a group
                    self._failures[fields["jobid"]] = failure(fields["rule_name"], fields["log"])
            elif event == LogEvent.GROUP_ERROR:
                members = fields["job_error_info"]
                logs = [log for member in members for log in member["log"]] + fields["aux_logs"]
                self._failures[members[0]["jobid"]] = failure(fields["groupid"], logs)
        if str(record.msg).startswith("Terminating processes on user request"):  # also said after `refuse`
            self._stopped_by = self._stopped_by or "Stopped. The same command goes on from the finished jobs."
        if self._workflow.dryrun:
            return True
        if str(record.msg).startswith("Nothing to be done"):  # Snakemake calls no hook in this case
            self._say(record.msg)
            self.print_outcome()
            return False
        if output.verbose or output.printshellcmds:
            return True
        if record.levelno >= logging.WARNING:
            repeated = (warning := str(record.msg)) in self._warnings
            self._warnings.add(warning)
            return not (repeated or self._stopped_by or self._failures or "CalledProcessError" in warning)
        return not (self._began or event or str(record.msg).startswith(_CHATTER))

    def _plan(self) -> None:
        dag = self._workflow.dag
        self._pending = {dag.jobid(job): job for job in dag.needrun_jobs() if not job.is_norun}
        self._threads = {
            name: job.threads for name, job in {job.name: job for job in self._pending.values()}.items()
        }
        self._checkpoints = [number for number, job in self._pending.items() if job.is_checkpoint]

    def _members(self, numbers: list[Any]) -> list[int]:
        """On a cluster, a group of jobs starts as one."""
        groups = [job for job in self._workflow.scheduler.running if job.is_group() and job.jobid in numbers]
        alone = [number for number in numbers if isinstance(number, int)]
        return alone + [job.jobid for group in groups for job in group]

    def _awaiting_cohort(self) -> bool:
        return any(number in self._pending for number in self._checkpoints)

    def _finished(self, number: int) -> None:
        started = self._started.pop(number, None)
        self._failures.pop(number, None)
        if (job := self._pending.pop(number, None)) and started:
            self._done += 1
            self._took[job.name] += time.monotonic() - started
            self._guessed[job.name] += self._guess(job)

    def _guess(self, job: Any) -> float:
        return self._guesses[job.name](job.wildcards)

    def _line(self) -> str:
        took, guessed, finished_share, doing = self._took.copy(), self._guessed.copy(), {}, ""
        for number, started in self._started.items():
            if not (job := self._pending.get(number)):
                continue
            elapsed, said = time.monotonic() - started, last_lines(job.log[0], 1)
            if step := _STEP.search(said):
                finished_share[number] = int(step[1]) / int(step[2])
                took[job.name] += elapsed
                guessed[job.name] += finished_share[number] * self._guess(job)
            else:
                finished_share[number] = min(0.9, elapsed / self._guess(job))
            place = " ".join(
                f"{key} {job.wildcards.get(key)}"
                for key in ("experiment", "task", "fold")
                if job.wildcards.get(key)
            )
            doing = ", ".join(filter(None, [(job.rule.docstring or job.name).strip(), place, step and said]))
        clock = duration(time.monotonic() - self._began)
        if self._awaiting_cohort():
            return doing and f"[{clock}] {doing}"
        done = f"[{clock}] {self._done}/{self._done + len(self._pending)} jobs"
        if not self._workflow.local_exec:  # the queue decides how long it takes
            return doing and f"{done}, {len(self._started)} queued or running. {doing}"
        # The ten seconds on both sides keep a job's start-up from passing for its pace.
        remaining = sum(
            self._guess(job)
            * (1 - finished_share.get(number, 0))
            * (took[job.name] + 10)
            / (guessed[job.name] + 10)
            * min(1, self._threads[job.name] / (self._workflow.cores or 1))
            for number, job in self._pending.items()
        )
        return doing and f"{done}, about {duration(remaining)} remaining. {doing}"

    def _tick(self) -> None:
        pause = 1.0
        while not self._stop.wait(pause):
            with self._lock:
                line = self._line()
            if line:
                self._say(line, transient=True)
                pause = 1.0 if self._terminal else max(10.0, (time.monotonic() - self._began) / 30)
                pause += len(self._pending) / _JOBS_WEIGHED_A_SECOND

    def _say(self, text: str, transient: bool = False) -> None:
        if self._terminal and transient:
            sys.stderr.write(f"\r\033[K{text[: shutil.get_terminal_size().columns - 1]}")
        else:
            sys.stderr.write(("\r\033[K" if self._terminal else "") + text + "\n")
        sys.stderr.flush()


def duration(seconds: float) -> str:
    minutes, spare = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {spare} s" if minutes else f"{spare} s"
