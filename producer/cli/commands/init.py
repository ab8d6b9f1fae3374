"""`producer init`."""

import json
from pathlib import Path

import click

from producer.cli.options import as_json

CONFIG = "proofmill.toml"


def _copy(source: Path, target: Path) -> bool:
    """Copies a file, and returns False if something is already there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.write(source.read_bytes())
    except FileExistsError:
        return False
    return True


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@as_json
def init(folder: Path, as_json: bool) -> None:
    """Write a commented config and prompts to edit.

    Writes proofmill.toml and prompts/ in FOLDER, by default the current one. No file is overwritten.

    \b
    Examples:
      producer init
      producer submit problem.md --prompts prompts
    """
    from models.resources import CONFIGS
    from producer.text.terminal import plain
    from worker.planning.templates import shipped_prompts

    sources = {folder / CONFIG: CONFIGS / CONFIG}
    sources |= {folder / "prompts" / path.name: path for path in shipped_prompts().values()}
    files: dict[str, list[str]] = {"written": [], "kept": []}
    for target, source in sources.items():
        files["written" if _copy(source, target) else "kept"].append(str(target))
    if as_json:
        click.echo(json.dumps(files))
        return
    for verb, paths in zip(("Wrote", "Kept your"), files.values(), strict=True):
        for path in paths:
            click.echo(plain(f"{verb} {path}"))
    click.echo(f"\nRuns started in that folder read {CONFIG}.\nFor the prompts, add --prompts prompts.")
