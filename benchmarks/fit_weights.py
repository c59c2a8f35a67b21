"""Refit the shipped weights of the verification score: python -m benchmarks.fit_weights SUITES."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import click
import cv2
import numpy as np
from scipy.optimize import minimize

from active_vision.pipeline.evaluation import overlap
from active_vision.pipeline.feature_step import measured
from active_vision.pipeline.recognizer_step import CASCADE, Examination
from active_vision.recognition.evidence import CUES
from active_vision.recognition.model import Model
from active_vision.recognition.network import TIERS
from active_vision.recognition.poses import outline
from active_vision.recognition.statistics import WEIGHTS_FILE, ship_weights, shipped_statistics
from active_vision.retina.pyramid import Eye
from benchmarks.fit_scenes import Task, fitting_tasks, model_of

_RIDGE = 0.05
_TIER_RIDGE = 1.0  # holds the later tiers' weights together, since each has few examples
_LABEL_NOISE = 0.003
_ROUNDS = 2
_FOVEAE, _PROPOSALS = 2, 300  # about what `find` spends on a scene


class Examples(NamedTuple):
    """Hypotheses as they stood after each tier that they reached."""

    cues: np.ndarray
    in_colour: np.ndarray
    tiers: np.ndarray
    right: np.ndarray
    places: np.ndarray
    """Equal for rivals: the hypotheses on one taught object or, elsewhere in a scene, those of one name."""
    objects: np.ndarray


def examples_of(tasks: Iterable[Task], weights: np.ndarray) -> Examples:
    """Run each scene in colour, and every other one in monochrome too."""
    statistics = replace(shipped_statistics(), weights=weights)
    parts: list[Examples] = []
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    for task in tasks:
        model = model_of(task.taught, statistics)
        for number, (image, truth) in enumerate(task.scenes):
            parts += _scene_examples(model, image, truth, places, (task.label, number))
            if number % 2:
                grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
                parts += _scene_examples(model, grey, truth, places, (task.label, -number))
    return Examples(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def _scene_examples(
    model: Model, image: np.ndarray, truth: list[dict[str, Any]], places: dict[Any, int], scene: Any
) -> Iterator[Examples]:
    # Vectors come from the periphery and its best leads; networks are read in full, as if foveae had been everywhere.
    eye = Eye(image)
    examination = Examination(model, eye.periphery)
    retina, features = measured(eye.look(examination.leads()[:_FOVEAE, :2]))
    matches = model.match(features, retina.monochrome)
    lenient = CASCADE._replace(lowest_score=CASCADE.lowest_score - 2)
    trials, _ = examination.trials(Eye(image, np.inf).periphery, matches, (), _PROPOSALS, lenient)
    objects = model.views.objects[trials.views]
    right, clear = np.zeros(len(objects), bool), np.ones(len(objects), bool)
    place = np.array([places[scene, model.names[number]] for number in objects], int)
    boxes = np.array([entry["box"] for entry in truth]).reshape(-1, 2, 2)
    centres_px, reach_px = trials.poses[:, None, :2, 2], (boxes[:, 1] - boxes[:, 0]).max(axis=1, keepdims=True)
    for row in np.flatnonzero((np.abs(centres_px - boxes.mean(axis=1)) < reach_px).all(axis=2).any(axis=1)):
        name, corners = model.names[objects[row]], outline(trials.poses[row], model.views.bounds[trials.views[row]])
        corners = np.minimum(np.maximum(corners, 0), image.shape[1::-1])
        overlaps = [(overlap(corners, entry["box"]), entry["name"] == name, index) for index, entry in enumerate(truth)]
        share, named, index = max(overlaps, key=lambda entry: entry[0] * (1 + entry[1]))
        right[row], clear[row] = named and share > 0.35, not (named and 0 < share <= 0.35)
        if share > 0.3:
            place[row] = places[scene, index]
    for tier in range(TIERS):
        rows = clear & (trials.depths >= tier)
        kind = [np.full(np.count_nonzero(rows), value) for value in (image.ndim == 3, tier)]
        yield Examples(trials.cues[rows, tier], kind[0], kind[1], right[rows], place[rows], objects[rows])


def fit(examples: Examples, start: np.ndarray) -> np.ndarray:
    """Weights for each tier, without and with colour, in which each cue keeps its sign."""
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in CUES.values()] * TIERS
    penalised = np.array([name != "bias" for name in CUES])

    def loss(flat: np.ndarray, contests: list[_Contests]) -> tuple[float, np.ndarray]:
        weights = flat.reshape(TIERS, -1)
        values, slopes = zip(*(each.loss(row) for each, row in zip(contests, weights, strict=True)), strict=True)
        apart = np.vstack([0 * weights[0], weights[1:] - weights[1:].mean(axis=0)]) * penalised
        penalty = _RIDGE * (weights**2 * penalised).sum() + _TIER_RIDGE * (apart**2).sum()
        return sum(values) + penalty, (slopes + 2 * _RIDGE * weights * penalised + 2 * _TIER_RIDGE * apart).ravel()

    fitted = []
    for in_colour in (False, True):
        contests = [
            _Contests(examples, (examples.in_colour == in_colour) & (examples.tiers == tier)) for tier in range(TIERS)
        ]
        fitted.append(
            minimize(
                loss, start[int(in_colour)].ravel(), (contests,), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-6
            ).x
        )
    return np.reshape(fitted, (2, TIERS, -1))


class _Contests:
    """The likelihood of the right answers, as `arbitrate` would give it: each place goes to one object, or to none."""

    def __init__(self, examples: Examples, chosen: np.ndarray) -> None:
        rows = np.flatnonzero(chosen)
        keys = (examples.places[rows] * (examples.objects.max() + 1) + examples.objects[rows]) * 2 + examples.right[
            rows
        ]
        rows, keys = rows[np.argsort(keys)], np.sort(keys)
        _, self._firsts, self._entrant_of = np.unique(keys, return_index=True, return_inverse=True)
        self._cues, self._right = examples.cues[rows].astype(float), examples.right[rows][self._firsts]
        self._place_of = np.unique(examples.places[rows][self._firsts], return_inverse=True)[1]
        self._empty = np.bincount(self._place_of, self._right) == 0

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = self._cues @ weights
        best = np.maximum.reduceat(scores, self._firsts)  # an object is entered by its best hypothesis
        odds = np.exp(best.clip(-50, 50))
        totals = 1 + np.bincount(self._place_of, odds)
        likelihoods = (np.bincount(self._place_of, odds * self._right) + self._empty) / totals
        slopes = (odds / totals[self._place_of] - self._right) * (likelihoods / (likelihoods + _LABEL_NOISE))[
            self._place_of
        ]
        entered = scores == best[self._entrant_of]
        return -np.log(likelihoods + _LABEL_NOISE).sum(), (slopes[self._entrant_of] * entered) @ self._cues


def ship(weights: np.ndarray) -> None:
    columns = [f"{kind}_tier_{tier}" for kind in ("grey", "colour") for tier in range(TIERS)]
    ship_weights(WEIGHTS_FILE, CUES, dict(zip(columns, weights.reshape(len(columns), -1), strict=True)))


@click.command(help=__doc__)
@click.argument("suites", type=click.Path(exists=True, path_type=Path))
@click.option("--libraries", default=5, help="Libraries of each kind.")
def main(suites: Path, libraries: int) -> None:
    tasks, weights = list(fitting_tasks(suites, libraries)), shipped_statistics().weights
    for _ in range(_ROUNDS):  # the weights decide which hypotheses reach the later tiers
        weights = fit(examples_of(tasks, weights), weights)
    ship(weights)


if __name__ == "__main__":
    main()
