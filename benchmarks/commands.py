"""Time the commands and the Python calls, on small inputs and on large ones.

python -m benchmarks.commands SUITES [PART]...    the parts are commands, first-run and calls; all by default
"""

from __future__ import annotations

import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

import active_vision as av
from active_vision.pipeline.evaluation import Suite
from benchmarks.commands_inputs import SIZES_PX, enlarged, write_inputs
from benchmarks.peers import FindObject
from benchmarks.recognition import Product, taught
from benchmarks.runner import Table, benchmark_command, timed

# A child's peak memory starts from its parent's, so each is started by a Python that holds nothing.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
_FLOOR = """
import pathlib, sys
import cv2, numba
for given in map(pathlib.Path, sys.argv[1:]):
    for path in [*given.rglob("*.*")] or [given]:
        if path.suffix == ".mp4":
            video = cv2.VideoCapture(str(path))
            while video.read()[0]:
                pass
        else:
            cv2.imread(str(path))
"""
# In order, since later ones use the libraries that earlier ones leave. The floor decodes whatever is marked with @.
_COMMANDS = (
    ("", "--help"),
    ("0.3 MP", "teach one a @object-0.3.jpg"),
    ("12 MP", "teach few b @object-12.jpg"),
    ("50 MP", "teach few c @object-50.jpg"),
    ("50 MP, `--box`", "teach few d @object-50.jpg --box 1500,1000,6500,5000"),
    ("a minute of 1080p", "teach few e @turning.mp4"),
    ("80 objects, 640 pictures", "teach 80 --folder @clutter/teach"),
    ("1,000 objects, 8,000 pictures", "teach 1000 --folder @thousand"),
    ("12 MP, into 1,000 objects", "teach 1000 new @object-12.jpg"),
    ("1 object, 0.3 MP", "find one @scene-0.3.jpg"),
    ("1,000 objects, 0.3 MP", "find 1000 @scene-0.3.jpg"),
    ("12 MP", "find 80 @scene-12.jpg"),
    ("50 MP", "find 80 @scene-50.jpg"),
    ("50 MP, `--annotate`", "find 80 @scene-50.jpg --annotate found"),
    ("280 pictures", "find 80 @photos"),
    ("a minute of 1080p", "find 80 @turning.mp4"),
    ("4,096 px, 20 simulated s", "search 80 @room.jpg"),
    ("16,384 px, 20 simulated s", "search 80 @large-room.jpg --path path.jpg"),
    ("0.3 MP", "saliency @scene-0.3.jpg"),
    ("50 MP", "saliency @scene-50.jpg"),
    ("640 views, 120 scenes", "evaluate @clutter"),
    ("1 object", "list one"),
    ("1,000 objects", "list 1000"),
    ("1 object", "show one a"),
    ("1,000 objects", "show 1000"),
    ("in 1,000 objects", "rename 1000 new newer"),
    ("1 into 1,000 objects", "merge 1000 one"),
    ("the last of 1,000 objects", "forget 1000 a"),
    ("the first of 1,000 objects", "forget 1000 {first}"),
    ("280 pictures", "average one @photos"),
    ("50 MP", "average one @scene-50.jpg"),
)
_REPEATS = 3


def _cost(folder: Path, arguments: Sequence[str], **environment: str) -> list[float]:
    """The CPU seconds and peak megabytes of a Python process."""
    meter = [sys.executable, "-c", _METER, sys.executable, *arguments]
    result = subprocess.run(meter, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return list(map(float, result.stdout.split()))


def _row(folder: Path, title: str, line: str, **environment: str) -> list[Any]:
    words = line.split()
    cpu_s, peak_mb = _cost(folder, ["-m", "active_vision", *(word.lstrip("@") for word in words)], **environment)
    read = [word[1:] for word in words if word.startswith("@")]
    floor_s, floor_mb = _cost(folder, ["-c", _FLOOR, *read], OPENBLAS_NUM_THREADS="1")
    return [f"`{words[0]}`", title, cpu_s, f"{cpu_s / floor_s:.1f}", round(peak_mb), f"{peak_mb / floor_mb:.1f}"]


def _link_suites(suites: Path, folder: Path) -> None:
    for name in ("clutter", "photos", "rooms"):
        (folder / name).symlink_to((suites / name).resolve())


_HEADER = ["command", "input", "CPU s", "x floor", "peak MB", "x floor"]


def commands(suites: Path) -> Iterator[Table]:
    """Each as a process, beside a floor: a process that imports OpenCV and numba, and decodes the same files."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _link_suites(suites, folder)
        write_inputs(suites, folder)
        for line in ("teach warm --folder clutter/teach", "teach warm a object-0.3.jpg", "search warm room.jpg"):
            _row(folder, "", line)  # so that no kernel is left to compile
        first = min(path.name for path in (folder / "thousand").iterdir())
        yield [_HEADER, *(_row(folder, title, line.format(first=first)) for title, line in _COMMANDS)]


def first_run(suites: Path) -> Iterator[Table]:
    """A new user's first commands, one after another, from an empty kernel cache."""
    scene, room = (f"{name}/{next(iter(Suite(suites / name).truth))}" for name in ("clutter", "rooms"))
    lines = [f"teach things a @{scene}", f"teach things b @{scene}", f"find things @{scene}", f"search things @{room}"]
    titles = ["the first object", "a second object", "0.3 MP", "20 simulated s"]
    with TemporaryDirectory() as scratch:
        _link_suites(suites, Path(scratch))
        run = partial(_row, Path(scratch), NUMBA_CACHE_DIR=str(Path(scratch, "kernels")))
        yield [_HEADER, *map(run, titles, lines)]


def calls(suites: Path) -> Iterator[Table]:
    """Each beside a floor: one pass of OpenCV over the picture, to turn it grey. find_object takes the smaller ones."""
    suite = Suite(suites / "clutter")
    library, peer = taught(Product, suite.teach_views()).library, taught(FindObject, suite.teach_views())
    scene = next(suite.queries())[1]
    peer.find(scene)
    table: Table = [["call", "megapixels", "CPU ms", "x floor", "peak MB of arrays"]]
    for megapixels, size_px in SIZES_PX.items():
        image = enlarged(scene, size_px)
        mask = cv2.ellipse(np.zeros(image.shape[:2], np.uint8), (np.divide(size_px, 2), size_px, 0), 1, cv2.FILLED)
        floor_s = _least_s(partial(cv2.cvtColor, image, cv2.COLOR_BGR2GRAY))
        jobs = {
            "`teach`, with a mask": partial(av.Library().teach, "a", image, mask),
            "`find`": partial(av.find, library, image),
            "`identify`": partial(av.identify, library, image),
            "`saliency`": partial(av.saliency, image),
        }
        for title, job in jobs.items():
            cpu_s = _least_s(job)
            table.append([title, megapixels, 1000 * cpu_s, round(cpu_s / floor_s), round(_peak_mb(job))])
        if megapixels != max(SIZES_PX, key=float):  # SIFT would need gigabytes for the largest
            cpu_s = timed(partial(peer.find, image))[1]
            table.append(["find_object", megapixels, 1000 * cpu_s, round(cpu_s / floor_s), ""])
    yield table


def _least_s(job: Callable[[], object]) -> float:
    return min(timed(job)[1] for _ in range(_REPEATS))


def _peak_mb(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes / 2**20


PARTS = {"commands": commands, "first-run": first_run, "calls": calls}


if __name__ == "__main__":
    benchmark_command(PARTS, decimals=2)()
