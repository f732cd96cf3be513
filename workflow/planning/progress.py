"""One line of progress with the time remaining, in place of Snakemake's paragraph for each job.

Snakemake's log file keeps everything, and dry runs, `--verbose` and `-p` show it all as usual.
"""

import logging
import re
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any, NoReturn

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from planning.failures import failure, last_lines
from planning.outcome import outcome
from planning.pace import Pace

_JOBS_WEIGHED_A_SECOND = 2000  # so that a large study spends little on its progress line
_STOPPING = ("Terminating processes on user request", "Will exit after finishing")
_PLACES = ("experiment", "task", "fold")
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
        self.pace = Pace(workflow)
        self._pending: dict[int, Any] = {}
        self._checkpoints: list[int] = []
        self._started: dict[int, float] = {}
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

    def start(self) -> None:
        self._began = time.monotonic()
        self._say(f"Writing to {Path.cwd()}.")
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
                if not self._started.keys() <= self._pending.keys() or self._checkpoints:
                    self._plan()
            elif event == LogEvent.JOB_FINISHED and self._began:
                self._finished(fields["job_id"])
            elif event == LogEvent.JOB_ERROR:
                self._started.pop(fields["jobid"], None)
                if not fields["indent"]:  # which marks a member of a group
                    self._failed(
                        fields["jobid"], failure(fields["rule_name"], fields["log"], fields["rule_msg"])
                    )
            elif event == LogEvent.GROUP_ERROR:
                members = fields["job_error_info"]
                logs = [log for member in members for log in member["log"]] + fields["aux_logs"]
                self._failed(members[0]["jobid"], failure(fields["groupid"], logs))
        if str(record.msg).startswith(_STOPPING) and not self._stopped_by:  # also said after `refuse`
            self._stopped_by = "Stopped. The same command goes on from here."
            self._say("Stopping the jobs.")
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
            self.pace.finished(job, time.monotonic() - started)

    def _failed(self, number: int, message: str) -> None:
        if self._workflow.execution_settings.keep_going and message not in self._failures.values():
            self._say(message)  # the end may be hours away
        self._failures[number] = message

    def _line(self) -> str:
        running, doing = {}, ""
        for number, started in self._started.items():
            if not (job := self._pending.get(number)):
                continue
            # A queued job's log is that of an earlier run.
            step = _STEP.search(said := last_lines(job.log[0], 1) if self._workflow.local_exec else "")
            running[job] = time.monotonic() - started, int(step[1]) / int(step[2]) if step else None
            place = " ".join(f"{key} {value}" for key, value in job.wildcards.items() if key in _PLACES)
            doing = ", ".join(filter(None, [(job.rule.docstring or job.name).strip(), place, step and said]))
        clock = f"[{duration(time.monotonic() - self._began)}]"
        if not doing or self._awaiting_cohort():
            return doing and f"{clock} {doing}"
        if self._workflow.local_exec:
            outlook = f"about {duration(self.pace.remaining(self._pending.values(), running))} remaining"
        else:  # the queue decides how long it takes
            outlook = f"{len(running)} queued or running"
        return f"{clock} {self._done}/{self._done + len(self._pending)} jobs, {outlook}. {doing}"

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
