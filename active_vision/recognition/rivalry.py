"""Settle hypotheses that claim the same place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from active_vision.recognition.evidence import SUPPORT
from active_vision.recognition.hypothesis import Evidence

_RIVAL_OVERLAP = 0.5
_RIVAL_AREA_RATIO = 6.0
_SAME_OVERLAP = 0.4
_SIDE_SIZE_RATIO = 0.75
_COPY_SCORE = 6.0
_TWIN_SCORE = 2.0
_TWIN_SUPPORT_GAIN, _TWIN_DOUBT = 5.0, 2.0


@dataclass
class _Claim:
    evidence: Evidence
    corners: np.ndarray
    area: float
    odds_against: float
    is_beaten: bool = False


def arbitrate(evidences: Sequence[Evidence]) -> list[tuple[Evidence, float]]:
    """Each hypothesis with its probability, best first.

    Only the best account of one object at one place is kept, and rivals for a place share its probability.
    """
    return accepted(evidences, 0)


def accepted(evidences: Sequence[Evidence], least_probability: float) -> list[tuple[Evidence, float]]:
    """As `arbitrate`, without the improbable. Twins that split a place's probability do not hide it: one is named."""
    shares = []
    for claim in _settled(evidences):
        probability, alone = 1 / (1 + claim.odds_against), 1 / (1 + _odds(-claim.evidence.score))
        if (probability if claim.is_beaten else alone) >= least_probability:
            shares.append((claim.evidence, probability))
    return sorted(shares, key=lambda entry: -entry[1])


def _settled(evidences: Sequence[Evidence]) -> list[_Claim]:
    claims: list[_Claim] = []
    for evidence in sorted(evidences, key=lambda each: -each.score):
        corners = evidence.corners.astype(np.float32)
        claim, rivals = _Claim(evidence, corners, cv2.contourArea(corners) + 1e-6, _odds(-evidence.score)), []
        for other in claims:
            smaller, larger = sorted((claim.area, other.area))
            overlap = cv2.intersectConvexConvex(corners, other.corners)[0] / smaller
            if other.evidence.name == evidence.name:
                if overlap > _SAME_OVERLAP or _are_faces(evidence, other.evidence, overlap):
                    break
            elif overlap > _RIVAL_OVERLAP and larger < _RIVAL_AREA_RATIO * smaller:
                rivals.append(other)
        else:
            for other in rivals:
                lead = _lead(other.evidence, evidence)
                other.odds_against += _odds(-lead)
                claim.odds_against += _odds(lead)
                (claim if lead >= 0 else other).is_beaten = True
            claims.append(claim)
    return claims


def _odds(log_odds: float) -> float:
    return math.exp(min(log_odds, 99))


def _lead(first: Evidence, second: Evidence) -> float:
    """The log-odds of a hypothesis against a rival that scores no better.

    A score forgives a few points that disagree, as glare or a thumb would cause. Between near-twins those
    points are all the difference, and it shows in how many matches each has.
    """
    if second.score < _TWIN_SCORE:
        return first.score - second.score
    ours, theirs = float(first.setting[SUPPORT]), float(second.setting[SUPPORT])
    by_matches = _TWIN_SUPPORT_GAIN * (ours - theirs) / math.sqrt(ours + theirs + 1)
    # A plain object has few matches however right it is, so a rival's count only as far as that rival is convincing.
    return first.score - second.score + max(by_matches, _TWIN_DOUBT * (_TWIN_SCORE - second.score))


def _are_faces(first: Evidence, second: Evidence, overlap: float) -> bool:
    """Whether two views of one object are faces of it that touch. Two copies would be alike, in size and in score."""
    smaller, larger = sorted((first, second), key=lambda each: each.size_px)
    are_alike = smaller.size_px > _SIDE_SIZE_RATIO * larger.size_px and min(first.score, second.score) > _COPY_SCORE
    if first.view == second.view or are_alike:
        return False
    depth_px = cv2.pointPolygonTest(larger.corners.astype(np.float32), smaller.centre_px.tolist(), True)
    return bool(overlap > 0 or depth_px > -0.4 * smaller.size_px)
