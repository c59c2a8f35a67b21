"""The command that scores recognition on a user's own pictures."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import Any

import click

from active_vision.cli.output import (
    PATH,
    check_output,
    counted,
    echo,
    echo_json,
    json_option,
    prepare_kernels,
    with_progress,
)
from active_vision.errors import InputError


@click.command()
@click.argument("folder", metavar="SUITE", type=PATH)
@click.option("--call", type=click.Choice(["find", "identify"]), help="[default: identify if every answer is a name]")
@click.option("--errors", "sheet_path", type=PATH, metavar="FILE", help="Draw every miss and false detection here.")
@json_option
def evaluate(folder: Path, call: str | None, sheet_path: Path | None, as_json: bool) -> None:
    """Score recognition on pictures whose answers you know.

    SUITE/teach/NAME/ holds each object's views, and an alpha channel is a view's mask. SUITE/truth.json maps each
    query's path to a name, to null, or to a list of {"name": ..., "box": [x0, y0, x1, y1]}.
    """
    from active_vision.drawing.contact_sheet import MOST_TILES, contact_sheet, error_tiles
    from active_vision.library.images import check_image_name, write_image
    from active_vision.library.library import Library
    from active_vision.pipeline.evaluation import Score, Suite, judge, judge_identity
    from active_vision.pipeline.find import find
    from active_vision.pipeline.identify import identify

    suite, library = Suite(folder), Library()
    call = call or suite.call
    if suite.call == "search":
        raise InputError(f"each object in {folder / 'truth.json'} needs a box of four numbers")
    if call == "identify" != suite.call:
        raise InputError(f"identify needs a name for every image in {folder / 'truth.json'}")
    if sheet_path:
        check_image_name(sheet_path)
        check_output(sheet_path, chain((folder / path for path in suite.truth), folder.glob("teach/*/*")))
    prepare_kernels()
    for view in with_progress(suite.teach_views(), "Teaching"):
        library.teach(*view)
    if not library.names:
        raise InputError(f"{folder / 'teach'} holds no folder of pictures")
    verdicts, tiles = [], list[Any]()
    for path, image, answer in with_progress(suite.queries(), "Scoring", len(suite.truth)):
        if call == "find":
            verdicts.append(judge(find(library, image), answer, image.shape))
        else:
            verdicts.append(judge_identity(*identify(library, image).best()[0], answer, image.shape))
        tiles += error_tiles(path, image, verdicts[-1]) if sheet_path and len(tiles) < MOST_TILES else []
    if sheet_path:
        write_image(sheet_path, contact_sheet(tiles))
    score = Score.of(verdicts)
    report: dict[str, Any] = {"call": call, "images": len(verdicts), **vars(score)}
    report |= {name: round(getattr(score, name), 1) for name in ("precision", "recall", "f1")}
    if as_json:
        echo_json(report)
    else:
        counts = "{right} right, {false} false, {missed} missed".format(**report)
        echo(f"{call} on {counted(len(verdicts), 'image')}: {counts}")
        echo("precision {precision}%, recall {recall}%, F1 {f1}".format(**report))
