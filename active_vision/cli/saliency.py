"""The command that shows where a picture draws the gaze, and why."""

from __future__ import annotations

from pathlib import Path

import click

from active_vision.cli.output import PATH, check_output, echo, echo_json, json_option, prepare_kernels

_LONGEST_SIDE_PX = 1280


@click.command()
@click.argument("image_path", metavar="IMAGE", type=PATH)
@click.option("--output", "-o", type=PATH, help="The folder for the pictures.  [default: IMAGE's name, then -saliency]")
@click.option("--looks", type=click.IntRange(1, 99), default=8, show_default=True, help="The gaze path's most looks.")
@json_option
def saliency(image_path: Path, output: Path | None, looks: int, as_json: bool) -> None:
    """Show where a picture draws the gaze.

    Draws its heat map, gaze path, eigen-images, context clusters and contexts, and lists the looks in order.
    """
    from active_vision.attention.bases import CELL_TYPES, band_responses, eigen_images, load_bases
    from active_vision.attention.clusters import salient_clusters
    from active_vision.attention.contexts import context_map
    from active_vision.attention.locations import gaze_path
    from active_vision.attention.overview import ALL_BANDS, image_overview
    from active_vision.attention.periphery import image_periphery
    from active_vision.attention.saliency import saliency_map
    from active_vision.drawing import attention as drawing
    from active_vision.library.images import read_image, shrunk, write_image

    image = read_image(image_path)
    prepare_kernels()
    shown, periphery, responses = shrunk(image, _LONGEST_SIDE_PX), image_periphery(image), band_responses(image)
    heat = saliency_map(periphery)
    places, strengths = gaze_path(heat, looks)
    pictures = {
        "heat-map": drawing.draw_heat_map(shown, heat),
        "gaze-path": drawing.draw_looks(shown, places),
        "context-clusters": drawing.draw_clusters(shown, salient_clusters(image_overview(image, ALL_BANDS))),
        "contexts": drawing.draw_contexts(shown, context_map(periphery)),
    }
    for name, cells in CELL_TYPES.items():
        bands = list(map(eigen_images, map(cells, responses), load_bases()[name]))
        pictures[f"eigen-images-{name}"] = drawing.draw_eigen_images(bands)

    output = output or Path(f"{image_path.stem}-saliency")
    files = [output / f"{name}.png" for name in pictures]
    output.mkdir(parents=True, exist_ok=True)
    for file in files:
        check_output(file, [image_path])
    for file, picture in zip(files, pictures.values(), strict=True):
        write_image(file, picture)

    path = [
        {"x": int(x), "y": int(y), "saliency": round(float(strength), 3)}
        for (x, y), strength in zip(places * image.shape[1::-1], strengths, strict=True)
    ]
    if as_json:
        echo_json({"image": str(image_path), "looks": path, "pictures": list(map(str, files))})
        return
    for number, look in enumerate(path, 1):
        echo(f"look {number}: x {look['x']}, y {look['y']}, saliency {look['saliency']:.2f}")
    echo(f"{'' if path else 'Nothing draws the gaze. '}Drew {len(files)} pictures in {output}")
