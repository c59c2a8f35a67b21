"""Find taught objects in one image, by repeating the nodes' step until nothing is left worth a look."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from active_vision.checks import checked_image
from active_vision.pipeline.feature_step import measured
from active_vision.pipeline.recognizer_step import PROPOSALS_PER_FOVEA, Examination, Question
from active_vision.recognition.evidence import MAIN_TIER
from active_vision.recognition.hypothesis import NEW, Evidence
from active_vision.recognition.model import Model
from active_vision.recognition.rivalry import accepted, arbitrate
from active_vision.retina.pyramid import FOVEA_PX, Eye, Retina

if TYPE_CHECKING:
    from active_vision.library.library import Library

LEAST_PROBABILITY = 0.7
"""The lowest at which 97.5% of detections are right, in the generated scenes that the score is fitted on."""
# Between these probabilities, a closer look could change the answer.
_LEAST_DOUBT = 0.03
_LEAST_DETAILED_DOUBT = 0.3
_MOST_DOUBT = 0.97
_CONVINCING_SCORE = math.log(LEAST_PROBABILITY / (1 - LEAST_PROBABILITY))
_FOVEAE_PER_LOOK = 3
_LEADS_PER_MEGAPIXEL = 4.0


@dataclass(frozen=True, eq=False)
class Detection:
    """One object in an image."""

    name: str
    probability: float
    corners: np.ndarray
    """(4, 2) pixels, clockwise from the taught view's top left."""


def find(library: Library, image: np.ndarray, least_probability: float = LEAST_PROBABILITY) -> list[Detection]:
    """The taught objects in a uint8 grey or BGR image, most probable first."""
    return detect(library.model, checked_image(image), least_probability)


def detect(model: Model, image: np.ndarray, least_probability: float = LEAST_PROBABILITY) -> list[Detection]:
    """As `find`, with a compiled model."""
    return [
        Detection(evidence.name, probability, evidence.corners)
        for evidence, probability in accepted(scrutinize(model, Eye(image)), least_probability)
    ]


def scrutinize(model: Model, eye: Eye) -> list[Evidence]:
    """Look at the periphery, then at whatever is in doubt and wherever the histograms lead."""
    periphery = eye.periphery
    examination = Examination(model, periphery)
    look = measured(periphery)
    evidences = examination.evidence(look)
    if not periphery.monochrome and all(each.score < _CONVINCING_SCORE for each in evidences):
        evidences += examination.recoloured(look)
    if periphery.periphery_level == 0:
        return evidences
    visited_px: list[tuple[float, float]] = []
    for turn in range(max(1, periphery.periphery_level // 2)):  # a larger frame hides more from its periphery
        doubts, foveae_px = _doubts(evidences, periphery, visited_px)
        if turn == 0:
            foveae_px += _unexplained_leads(examination, periphery, evidences, foveae_px)
        if not foveae_px:
            break
        visited_px += foveae_px
        questions = [Question(number, each.name, each.view, each.pose) for number, each in enumerate(doubts)]
        look = measured(eye.look(foveae_px), len(periphery.windows))
        answers = examination.evidence(look, questions, PROPOSALS_PER_FOVEA * len(foveae_px))
        evidences = [each for each in evidences if each not in doubts]
        evidences += [each if each.question == NEW else each.after(doubts[each.question]) for each in answers]
    return evidences


def _doubts(
    evidences: list[Evidence], periphery: Retina, visited_px: list[tuple[float, float]]
) -> tuple[list[Evidence], list[tuple[float, float]]]:
    """The hypotheses that a fovea could settle, and the foveae for them."""
    doubts: list[Evidence] = []
    foveae_px: list[tuple[float, float]] = []
    for evidence, probability in arbitrate(evidences):
        # What the periphery has already shown in detail seldom recovers from a poor score.
        least = _LEAST_DOUBT if evidence.depth < MAIN_TIER else _LEAST_DETAILED_DOUBT
        if least < probability < _MOST_DOUBT:
            place_px = evidence.next_look(periphery.periphery_level, (periphery.width_px, periphery.height_px))
            if place_px is None or _is_near(place_px, visited_px):
                continue
            if not _is_near(place_px, foveae_px):
                if len(foveae_px) == _FOVEAE_PER_LOOK:
                    continue
                foveae_px.append(place_px)
            doubts.append(evidence)
    return doubts, foveae_px


def _unexplained_leads(
    examination: Examination, periphery: Retina, evidences: list[Evidence], foveae_px: list[tuple[float, float]]
) -> list[tuple[float, float]]:
    """The best leads that lie neither on an object already found nor in a fovea."""
    found = [each for each in evidences if each.score > 0]
    unexplained_pixels = periphery.width_px * periphery.height_px - max((each.size_px**2 for each in found), default=0)
    wanted = max(int(_LEADS_PER_MEGAPIXEL * unexplained_pixels / 1e6), 0)
    chosen: list[tuple[float, float]] = []
    for x_px, y_px, _ in examination.leads().tolist() if wanted else ():
        explained = any(math.dist((x_px, y_px), each.centre_px) < 0.75 * each.size_px for each in found)
        if len(chosen) < wanted and not explained and not _is_near((x_px, y_px), foveae_px + chosen):
            chosen.append((x_px, y_px))
    return chosen


def _is_near(place_px: tuple[float, float], others_px: list[tuple[float, float]]) -> bool:
    return any(math.dist(place_px, other_px) < FOVEA_PX / 4 for other_px in others_px)
