from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from numba.core import event

from active_vision.recognition.model import Model
from active_vision.retina.kernels import load_numba_without_blas
from active_vision.ros import warm_up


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


def test_a_library_that_grows_needs_no_further_kernel():
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
        assert fresh_process.submit(kernels_needed_after_warming_up).result() == 0
