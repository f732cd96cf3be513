"""The `neurokan` command."""

from neurokan.cli.commands import app

__all__ = ["app"]
