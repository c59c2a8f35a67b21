"""How `find`'s time and memory grow from 100 objects to 1,000."""

from __future__ import annotations

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import permutations
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from active_vision.pipeline.evaluation import Score, Suite, judge
from benchmarks.recognition import Product, View, taught
from benchmarks.runner import Table, timed, use_one_thread


def varied_views(suite: Suite, count: int) -> Iterator[View]:
    """The views of `count` objects: a suite's own, then the same ones mirrored and with their colours exchanged."""
    names = set()
    variants = [(order, step, False) for order in permutations(range(3)) for step in (1, -1)] + [((0, 1, 2), 1, True)]
    for number, (order, step, negative) in enumerate(variants):
        for name, image, mask in suite.teach_views():
            varied = f"{name} {number}" if number else name
            names.add(varied)
            if len(names) > count:
                return
            image = np.ascontiguousarray(image[:, ::step, order])
            yield varied, ~image if negative else image, None if mask is None else mask[:, ::step]


def _measure(folder: Path, count: int) -> list[float]:
    use_one_thread()
    suite = Suite(folder)
    product = taught(Product, varied_views(suite, count))
    verdicts, seconds = [], []
    for _, image, answer in suite.queries():
        detections, spent_s = timed(partial(product.find, image))
        seconds.append(spent_s)
        verdicts.append(judge(detections, answer, image.shape))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [1000 * float(np.mean(seconds[1:])), peak_mb, Score.of(verdicts).recall]


def scaling(suites: Path) -> Iterator[Table]:
    """Each library is measured in a process of its own. Recall falls partly because the variants are near-twins."""
    table: Table = [["library", "ms per image", "peak MB of the process", "recall, %"]]
    for suite in ("covers", "clutter"):
        for count in (100, 1000):
            with ProcessPoolExecutor(1, get_context("forkserver")) as process:
                table.append([f"{suite}, {count} objects", *process.submit(_measure, suites / suite, count).result()])
    yield table
