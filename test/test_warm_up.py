from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from gaze_support import library, room
from numba.core import event

from active_vision.library.library import Library
from active_vision.recognition.model import Model
from active_vision.recognition.statistics import shipped_statistics
from active_vision.retina.kernels import load_numba_without_blas
from active_vision.ros import warm_up
from active_vision.sim.loop import PlainLoop
from active_vision.sim.virtual_head import VirtualHead


def kernels_needed_after_warming_up():
    """numba takes its compiler's lock to compile a kernel, and also to load one from the cache."""
    load_numba_without_blas()
    warm_up.practice_looking()
    warm_up.practice_recognizing()
    with event.install_recorder("numba:compiler_lock") as recorder:
        patch = warm_up.practice_teaching()
        for count in (0, 16, 17):  # the 17th object is the first to be added to an existing index
            model = Model({str(number): patch.objects[0] for number in range(count)}, patch.statistics)
            for monochrome in (False, True):
                warm_up.practice_report(model, monochrome)
    return len(recorder.buffer)


def kernels_needed_after_starting_with_no_objects(frame, folder, viewpoint):
    load_numba_without_blas()
    warm_up.practice_looking()
    warm_up.practice_report(Model({}, shipped_statistics()))
    warm_up.practice_accumulating()
    loop = PlainLoop(Library.load(folder).model, None)
    with event.install_recorder("numba:compiler_lock") as recorder:
        decisions = [loop.step(frame, viewpoint, number / 30).decision for number in range(20)]
    return len(recorder.buffer), len(decisions[-1].objects)


def test_frames_need_no_further_kernel(tmp_path):
    library().save(tmp_path)
    frame, viewpoint = VirtualHead(room().panorama).capture(0.0)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        job = fresh_process.submit(kernels_needed_after_starting_with_no_objects, frame, tmp_path, viewpoint)
        assert job.result() == (0, 2)


def test_a_library_that_grows_needs_no_further_kernel():
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        assert fresh_process.submit(kernels_needed_after_warming_up).result() == 0
