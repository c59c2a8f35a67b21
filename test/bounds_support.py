"""Run every kernel on odd sizes, fixations and poses. test_bounds.py runs this with numba's bounds checks on."""

import cv2
import numpy as np
from recognition_support import photo

import active_vision as av
from active_vision.pipeline.feature_step import measured, take_look
from active_vision.pipeline.recognizer_step import Question, examine
from active_vision.recognition.rivalry import arbitrate
from active_vision.retina.pyramid import Eye


def any_image(random, sides_px):
    size = [int(side) for side in random.choice(sides_px, 2)]
    image = cv2.resize(photo(random.choice(["astronaut", "coffee"])), size, interpolation=cv2.INTER_AREA)
    noise = random.integers(0, 256, image.shape, np.uint8)
    return [image, image, image[..., 1], noise, 0 * image, image | 255][random.integers(6)]


def check(posterior):
    shares = np.array([*posterior.probabilities.values(), posterior.unknown])
    assert np.isfinite(shares).all()
    assert abs(shares.sum() - 1) < 1e-6


def main():
    random, library = np.random.default_rng(0), av.Library()
    for number in range(19):
        image = any_image(random, [9, 17, 60, 200, 640])
        mask = cv2.resize(random.random((3, 3)), image.shape[1::-1]) > 0.3
        library.teach(str(number), image, mask if number % 2 and mask.sum() > 200 else None)
    for _ in range(150):
        frame = any_image(random, [1, 2, 3, 7, 16, 33, 127, 300, 641, 1500])
        poses = random.normal(size=(3, 3, 3)) * 10 ** random.uniform(-3, 4, (3, 3, 1))
        questions = [Question(number, str(number), 0, pose) for number, pose in enumerate(poses)]
        look = take_look(frame, random.uniform(-300, 1800, (random.integers(3), 2)))
        if random.integers(2):
            region_px = tuple(np.sort(random.uniform(-300, 1800, (2, 2)), axis=0).ravel())
            look = measured(
                Eye(frame, region_px=region_px).look(random.uniform(-300, 1800, (1, 2)), random.integers(3))
            )
        report = examine(library.model, look, questions, random.choice(["", "0"]))
        check(report.posterior)
        for evidence, probability in arbitrate(report.evidence):
            assert 0 <= probability <= 1
            evidence.after(evidence).next_look(look.retina.periphery_level)
        check(av.identify(library, frame))
        assert all(np.isfinite(each.corners).all() for each in av.find(library, frame))
        assert np.isfinite(av.saliency(frame)).all()


if __name__ == "__main__":
    main()
