import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from library_support import card, eventually, library_of, names_found, on_table

import active_vision as av
from active_vision.library import compiler
from active_vision.library.contents import MOST_VIEWS
from active_vision.library.watcher import LibraryWatcher
from active_vision.recognition.statistics import shipped_statistics

SCENE = on_table(card(1), turn_deg=40)[0]


def answers(library, image=SCENE):
    found = [(each.name, each.probability, each.corners.tolist()) for each in av.find(library, image)]
    return found, av.identify(library, image)


@pytest.fixture
def saved(tmp_path):
    library_of(one=1, two=2).save(tmp_path / "library")
    return tmp_path / "library"


@pytest.fixture
def compiled(monkeypatch):
    """The view count of each object that is compiled from now on."""
    counts, original = [], compiler.compile_object
    monkeypatch.setattr(compiler, "compile_object", lambda *given: counts.append(len(given[0])) or original(*given))
    return counts


def test_importing_the_package_and_asking_for_help_load_nothing_heavy():
    code = (
        "import sys, active_vision.cli.main as cli; cli.main(['--help'], standalone_mode=False);"
        "sys.exit(' '.join({'numpy', 'cv2', 'numba', 'rclpy', 'flask'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_answers_are_the_same_in_memory_reloaded_and_rebuilt_however_the_library_grew(tmp_path):
    names = {f"card {seed}": seed for seed in range(17, 0, -1)}  # the 17th is filed into the others' index
    expected = answers(library_of(**names))
    assert expected[0][0][0] == "card 1"
    library_of(**dict(list(names.items())[:16])).save(tmp_path)
    grown = av.Library.load(tmp_path)
    grown.teach("card 1", card(1))
    grown.save(tmp_path)
    assert answers(grown) == answers(av.Library.load(tmp_path)) == expected
    shutil.rmtree(tmp_path / "cache")
    assert answers(av.Library.load(tmp_path)) == expected


def test_only_what_changed_is_compiled(saved, compiled):
    library = av.Library.load(saved)
    library.rename("one", "uno")
    assert set(library.model.names) == {"uno", "two"}
    assert compiled == []
    library.teach("two", card(3))
    library.save(saved)
    assert av.Library.load(saved).model.names
    assert compiled == [2]


@pytest.mark.parametrize("damage", ["deleted", "emptied", "cut short", "one bit", "stale"])
def test_a_bad_cache_is_rebuilt_once(saved, compiled, monkeypatch, damage):
    expected = answers(av.Library.load(saved))
    [path] = (saved / "cache").iterdir()
    content = bytearray(path.read_bytes())
    if damage == "stale":
        monkeypatch.setattr(compiler, "COMPILER_DIGEST", "a later release")
    elif damage == "deleted":
        path.unlink()
    else:
        content[len(content) // 2] ^= 1
        path.write_bytes(content[: {"emptied": 0, "cut short": 5000, "one bit": None}[damage]])
    assert answers(av.Library.load(saved)) == answers(av.Library.load(saved)) == expected
    assert compiled == [1, 1]
    assert len(list((saved / "cache").iterdir())) == 1


def test_a_mask_leaves_the_surroundings_out_and_any_nonzero_value_counts():
    photo, mask = on_table(card(1), turn_deg=0)
    library = av.Library()
    for form in (mask, mask * np.uint8(1), mask * 0.5, np.dstack([mask * np.uint8(255)] * 3)):
        library.teach("one", photo, form)
    [view] = library.views("one")
    assert np.abs(view.decoded()[..., :3].astype(int) - card(1)).mean() < 4


def test_a_large_or_grey_picture_is_taught_and_the_caller_may_reuse_its_array():
    library, picture = av.Library(), cv2.cvtColor(cv2.resize(card(1), (2400, 3000)), cv2.COLOR_BGR2GRAY)
    library.teach("one", picture)
    picture[:] = 0
    assert library.views("one")[0].decoded().shape == (640, 512, 4)
    assert names_found(library, SCENE) == ["one"]


@pytest.mark.parametrize(
    ("name", "image", "mask", "cause"),
    [
        ("a", None, None, "NumPy array"),
        ("a", card(1) / 255, None, "uint8"),
        ("a", card(1), np.ones((3, 3)), "height and width"),
        ("a", card(1), np.zeros((150, 120)), "empty"),
        ("a", card(1)[:3], None, "too small"),
        (" ", card(1), None, "1 to 200"),
        ("a\nb", card(1), None, "control character"),
        ("unknown", card(1), None, "kept for"),
        (7, card(1), None, "must be text"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(name, image, mask, cause):
    library = av.Library()
    with pytest.raises(av.InputError, match=cause):
        library.teach(name, image, mask)
    assert library.names == []


def test_views_are_limited():
    library, random = av.Library(), np.random.default_rng(0)
    with pytest.raises(av.InputError, match=f"at most {MOST_VIEWS} views"):
        for _ in range(MOST_VIEWS + 1):
            library.teach("one", random.integers(0, 255, (8, 8), np.uint8))
    assert len(library.views("one")) == MOST_VIEWS


def test_an_empty_library_saves_and_finds_nothing(tmp_path):
    av.Library().save(tmp_path)
    assert names_found(av.Library.load(tmp_path), SCENE) == []


def test_a_sites_average_is_kept_until_it_is_unset(saved):
    shipped = shipped_statistics().average
    library, flat = av.Library.load(saved), np.full_like(shipped, 1 / len(shipped))
    library.set_average(flat)
    library.save(saved)
    library_of(three=3).save(saved)
    library = av.Library.load(saved)
    assert np.array_equal(library.model.statistics.average, flat)
    library.set_average(None)
    library.save(saved)
    assert np.array_equal(av.Library.load(saved).model.statistics.average, shipped)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "objects": "a new form"}, "format version 2"),
        ({"format": "npm"}, "not a library's manifest"),
        ({"objects": {"one": []}}, "no views"),
        ({"objects": {"one": [{"picture": "../../secret.jpg", "mask": None}]}}, "not the name of"),
        ({"objects": None}, "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_named_and_never_overwritten(saved, change, cause):
    manifest = saved / "library.json"
    manifest.write_text(text := json.dumps(json.loads(manifest.read_text()) | change))
    for attempt in (av.Library.load, library_of(three=3).save):
        with pytest.raises(av.InputError, match=cause):
            attempt(saved)
    assert manifest.read_text() == text


def test_a_damaged_view_is_named_and_teaching_it_again_mends_it(saved):
    (saved / av.Library.load(saved).views("one")[0].picture.name).write_bytes(b"rot")
    shutil.rmtree(saved / "cache")
    library = av.Library.load(saved)
    with pytest.raises(av.InputError, match=r"is damaged.*forget 'one'"):
        library.compile()
    library.teach("one", card(1))
    library.save(saved)
    shutil.rmtree(saved / "cache")
    assert names_found(av.Library.load(saved), SCENE) == ["one"]


def test_a_view_that_two_objects_share_outlives_either(tmp_path):
    library = library_of(one=1, twin=1, two=2)
    library.save(tmp_path)
    library.forget("twin")
    library.forget("two")
    library.save(tmp_path)
    assert [f"views/{path.name}" for path in (tmp_path / "views").iterdir()] == [library.views("one")[0].picture.name]


def test_a_stored_library_of_version_1_opens(tmp_path):
    from skimage import data

    library = av.Library.load(shutil.copytree(Path(__file__).parent / "data" / "library-v1", tmp_path / "copy"))
    assert {name: len(library.views(name)) for name in library.names} == {"astronaut": 1, "café/cup": 2}
    scene = on_table(cv2.resize(data.astronaut()[..., ::-1], (180, 180), interpolation=cv2.INTER_AREA))[0]
    assert names_found(library, scene) == ["astronaut"]


def test_a_library_as_the_first_release_saved_it_opens_whole_and_takes_changes(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "data" / "library-saved-by-0.1.0.zip", tmp_path)
    taught = {path: path.read_bytes() for kind in ("views", "averages") for path in (tmp_path / kind).iterdir()}
    [average] = (tmp_path / "averages").iterdir()
    for new in ("", "new"):
        library = av.Library.load(tmp_path)
        assert library.names == sorted(filter(None, ["grey", "zwei Seiten/杯", new]))
        assert np.array_equal(library.model.statistics.average, np.load(average))
        cut_out, whole, grey = [*library.views("zwei Seiten/杯"), *library.views("grey")]
        assert (cut_out.decoded()[..., 3] > 0).sum() == pytest.approx(60 * 75, rel=0.1)
        assert whole.decoded().shape == grey.decoded().shape == (64, 64, 4)
        found = [names_found(library, on_table(each)[0]) for each in (card(1), card(2, 64, 64), card(3, 64, 64))]
        assert found == [["zwei Seiten/杯"], ["zwei Seiten/杯"], ["grey"]]
        library.teach("new", card(9))
        library.save(tmp_path)
    assert all(path.read_bytes() == content for path, content in taught.items())


def test_a_name_that_the_manifest_lists_twice_is_refused(saved):
    manifest = saved / "library.json"
    manifest.write_text(manifest.read_text().replace('"two"', '"one"'))
    with pytest.raises(av.InputError, match="'one' is listed twice"):
        av.Library.load(saved)


def test_renaming_rewrites_no_cache(saved):
    before, library = set((saved / "cache").iterdir()), av.Library.load(saved)
    library.rename("one", "uno")
    library.save(saved)
    assert set((saved / "cache").iterdir()) == before
    assert names_found(av.Library.load(saved), SCENE) == ["uno"]


def test_a_watcher_follows_changes_and_keeps_the_old_library_while_the_new_is_unreadable(saved):
    prepared = []
    watcher = LibraryWatcher(saved, prepared.append)
    try:
        library_of(three=3).save(saved)
        eventually(lambda: "three" in watcher.library.names)
        assert prepared == [watcher.library.model]
        manifest = (saved / "library.json").read_text()
        (saved / "library.json").write_text(manifest[:50])
        assert "damaged" in eventually(lambda: watcher.problem)
        assert names_found(watcher.library, SCENE) == ["one"]
        (saved / "library.json").write_text(manifest)
        eventually(lambda: not watcher.problem)
    finally:
        watcher.close()
