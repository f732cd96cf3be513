"""The commands and their options."""

from pathlib import Path
from typing import Annotated

import typer

from neurokan import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Images = Annotated[
    Path | None,
    typer.Option(help="An ADNI, OASIS or BIDS download, a folder of scans or slices, or a table of them."),
]
Clinical = Annotated[
    Path | None,
    typer.Option(help="ADNI's or OASIS's tables, or your own of subject and label. A file or a folder."),
]
Out = Annotated[
    Path | None,
    typer.Option(help="The folder to write, by default `results`. A second run computes only what changed."),
]
Configs = Annotated[
    list[str] | None,
    typer.Option(
        "--config", metavar="FILE", help="A YAML file of settings, or a shipped overlay's name. Repeatable."
    ),
]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One setting, such as training.epochs=20. Repeatable."),
]
Passed = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="-- SNAKEMAKE_ARGS", help="Passed to Snakemake, such as -- --cores 4 or -- --dry-run."
    ),
]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """From raw MRI scans to an honest, explained Alzheimer's classifier. For research, not diagnosis."""


@app.command("preprocess", help="Bring the scans into MNI space, and stop. Needs no labels.")
@app.command("cohort", help="List who is in the study and who is left out, and stop.")
@app.command("run", help="Run the whole study, from scans to report.html.")
def study(
    context: typer.Context,
    images: Images = None,
    clinical: Clinical = None,
    out: Out = None,
    config: Configs = None,
    sets: Sets = None,
    passed: Passed = None,
) -> None:
    _start(str(context.info_name), config or [], sets, passed, images=images, clinical=clinical, out=out)


@app.command()
def predict(
    model: Annotated[Path, typer.Option(help="A model bundle: the folder models/TASK of a study.")],
    images: Images = None,
    clinical: Clinical = None,
    out: Out = None,
    config: Configs = None,
    sets: Sets = None,
    passed: Passed = None,
) -> None:
    """Put new scans through a trained model. With labels, also score it on them."""
    sets = [f"predict.model={model.absolute()}", *(sets or [])]
    _start("run", config or [], sets, passed, images=images, clinical=clinical, out=out)


@app.command()
def demo(out: Out = None, config: Configs = None, sets: Sets = None, passed: Passed = None) -> None:
    """Run a small study on synthetic heads. Needs no data."""
    _start("run", ["demo", *(config or [])], sets, passed, out=out)


def _start(
    stage: str, configs: list[str], sets: list[str] | None, passed: list[str] | None, **paths: Path | None
) -> None:
    from neurokan.cli.workflow import run_stage  # here, so that --help stays quick

    options = {key: str(path) for key, path in paths.items() if path}
    run_stage(stage, configs, options, sets or [], passed or [])
