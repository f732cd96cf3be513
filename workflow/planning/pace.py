"""How long a run's jobs will take: each rule's guess, corrected by the jobs that this machine has done."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

_START_SECONDS = 10  # on both sides of the ratio, so that a job's start-up does not pass for its pace
_NEARLY_DONE = 0.9


class Pace:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._by_place: dict[int, Callable[[Any], float]] = {}
        self._threads: dict[str, int] = {}
        self._took: dict[str, float] = defaultdict(float)
        self._guessed: dict[str, float] = defaultdict(float)

    def expect(self, seconds: Callable[[Any], float]) -> None:
        """A guess, from its wildcards, for one job of the rule that is being declared."""
        self._by_place[len(self._workflow.rules)] = seconds

    def finished(self, job: Any, seconds: float) -> None:
        self._took[job.name] += seconds
        self._guessed[job.name] += self._guess(job)

    def remaining(self, pending: Collection[Any], running: dict[Any, tuple[float, float | None]]) -> float:
        """`running` has each job's seconds so far, and the share that its log says is done."""
        took, guessed, done = self._took.copy(), self._guessed.copy(), {}
        for job, (seconds, share) in running.items():
            done[job] = share or min(_NEARLY_DONE, seconds / self._guess(job))
            if share:
                took[job.name] += seconds
                guessed[job.name] += share * self._guess(job)
        return sum(
            self._guess(job)
            * (1 - done.get(job, 0))
            * (took[job.name] + _START_SECONDS)
            / (guessed[job.name] + _START_SECONDS)
            * self._share_of_cores(job)
            for job in pending
        )

    @cached_property
    def _by_name(self) -> dict[str, Callable[[Any], float]]:
        names = [rule.name for rule in self._workflow.rules]
        return {names[place]: guess for place, guess in self._by_place.items()}

    def _guess(self, job: Any) -> float:
        return self._by_name[job.name](job.wildcards)

    def _share_of_cores(self, job: Any) -> float:
        if job.name not in self._threads:  # asking a job makes Snakemake work out all its resources
            self._threads[job.name] = job.threads
        return min(1, self._threads[job.name] / (self._workflow.cores or 1))
