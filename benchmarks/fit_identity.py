"""Refit the shipped weights of `identify`, after those of verification: python -m benchmarks.fit_identity SUITES."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from active_vision.pipeline.identify import IDENTITY_CUES, identity_cues
from active_vision.recognition.statistics import IDENTITY_WEIGHTS_FILE, ship_weights
from benchmarks.fit_portraits import fitting_portraits
from benchmarks.fit_scenes import model_of

_RIDGE = 0.05
_LABEL_NOISE = 1e-4

Choices = tuple[np.ndarray, np.ndarray]
"""(images, options, cues), and the right option of each image."""


def fit_choices(groups: Sequence[Choices]) -> np.ndarray:
    """A conditional logit: the weights under which the right options are likeliest."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = _RIDGE * weights @ weights, 2 * _RIDGE * weights
        for cues, right in groups:
            shares, images = softmax(cues @ weights, axis=1), np.arange(len(right))
            likelihoods = shares[images, right]
            shares[images, right] -= 1
            value -= np.log(likelihoods + _LABEL_NOISE).sum()
            slope = slope + np.einsum("i,ij,ijk->k", likelihoods / (likelihoods + _LABEL_NOISE), shares, cues)
        return value, slope

    return minimize(loss, np.zeros(len(IDENTITY_CUES)), jac=True, method="L-BFGS-B").x


@click.command(help=__doc__)
@click.argument("suites", type=click.Path(exists=True, path_type=Path))
@click.option("--images", default=400, help="Images for each of the libraries.")
def main(suites: Path, images: int) -> None:
    """The lead is measured with the shipped ranking, so a large change needs a second run."""
    groups = []
    for portraits in fitting_portraits(suites, images):
        model = model_of(portraits.taught)
        cues = np.array([identity_cues(model, image) for image, _ in portraits.images])
        groups.append((cues, np.array([model.numbers.get(name or "", -1) for _, name in portraits.images])))
    ranking = fit_choices([(cues[right >= 0], right[right >= 0]) for cues, right in groups])
    # Presence is fitted to the leader being right, so that a likely error goes to "unknown" too.
    leaders = []
    for cues, right in groups:
        best = (cues @ ranking).argmax(axis=1)
        leader = cues[np.arange(len(cues)), best]
        leaders.append((np.stack([0 * leader, leader], axis=1), (best == right).astype(int)))
    ship_weights(IDENTITY_WEIGHTS_FILE, IDENTITY_CUES, {"ranking": ranking, "presence": fit_choices(leaders)})


if __name__ == "__main__":
    main()
