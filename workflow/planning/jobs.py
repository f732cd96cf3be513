"""How a rule calls its script: `shell: JOB`, with the params `call` and `files`.

`script:` would track modification times and put the host's `sys.path` into the job; `shell:` does neither.
"""

import json
import shlex
import sys
from collections.abc import Callable
from typing import Any

from planning.allocator import ALLOCATOR
from planning.digests import code_digest
from planning.package import SCRIPTS

# The command is tracked as this text, so the paths in LAUNCH may change freely. A pipe, unlike
# arguments, takes any number of folds.
JOB = "exec > {log:q} 2>&1; printf '%s\\n' {params.call:q} {params.files:q} | {LAUNCH}"


def call(script: str, **arguments: Any) -> Callable[[Any], str]:
    """The script, its code's digest and its arguments. Snakemake re-runs a job when these change."""

    def param(wildcards: Any) -> str:
        code = code_digest(script)
        return json.dumps({"script": script, "code": code, "arguments": _evaluated(arguments, wildcards)})

    return param


def named_files(with_threads: bool = False, **others: Any) -> Callable[..., str]:
    """The job's named inputs and outputs, and `others`, as further arguments of its script.

    Snakemake does not track a param that asks for `input`, so absolute paths are harmless here.
    """

    def param(wildcards: Any, input: Any, output: Any, threads: int) -> str:
        arguments = dict(input.items()) | dict(output.items()) | _evaluated(others, wildcards)
        return json.dumps(arguments | ({"threads": threads} if with_threads else {}), default=str)

    return param


def _evaluated(arguments: dict[str, Any], wildcards: Any) -> dict[str, Any]:
    return {name: value(wildcards) if callable(value) else value for name, value in arguments.items()}


def launcher(in_conda: bool) -> str:
    python = ["python", "-I"] if in_conda else [sys.executable, "-P"]
    return shlex.join(["env", *map("=".join, ALLOCATOR.items()), *python, str(SCRIPTS / "launch.py")])
