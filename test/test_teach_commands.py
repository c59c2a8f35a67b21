import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from library_support import card, library_of, names_found, on_table, overlap, run, run_json, table

import active_vision as av
from active_vision.library.images import read_image, write_image
from active_vision.library.separation import Box

PHOTO, MASK = on_table(card(1))


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("photo.jpg", PHOTO)


def saved(name, image):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    write_image(Path(name), image)
    return name


def taught(*arguments):
    [report] = run_json("teach", "things", *arguments)
    return report["objects"][0]


def listed(folder="things"):
    return {each["name"]: each["views"] for each in run_json("list", folder)[0]["objects"]}


def warnings(report):
    return [each["kind"] for each in report["warnings"]]


@pytest.mark.parametrize(
    ("arguments", "origin"),
    [
        (["photo.jpg"], "separated"),
        (["photo.jpg", "--box", "120,60,280,240"], "separated"),
        (["photo.jpg", "--mask", "mask.png"], "given"),
        (["alpha.png"], "given"),
    ],
)
def test_the_object_is_learnt_and_the_table_is_not(arguments, origin):
    saved("mask.png", MASK * np.uint8(255))
    saved("alpha.png", np.dstack([PHOTO, MASK * np.uint8(255)]))
    report = taught("card", *arguments)
    assert (report["taught"][0]["mask"], warnings(report)) == (origin, [])
    assert read_image(Path(report["preview"])).std() > 20
    library = av.Library.load("things")
    assert np.count_nonzero(library.views("card")[0].decoded()[..., 3]) == pytest.approx(MASK.sum(), rel=0.08)
    assert names_found(library, table()) == []
    [line] = run_json("find", "things", saved("scene.png", on_table(card(1), (260, 140), 100, 1.2)[0]))
    [found] = line["objects"]
    assert (line["image"], found["name"]) == ("scene.png", "card")
    assert np.mean(found["corners"], axis=0) == pytest.approx((260, 140), abs=6)


def test_keeping_a_whole_picture_is_never_silent_unless_asked_for():
    assert (
        "Warning: wood: the object seems to fill a.png"
        in run("teach", "things", "wood", saved("a.png", table())).output
    )
    report = taught("all", "photo.jpg", "--whole")
    assert "whole" not in warnings(report)
    assert av.Library.load("things").views("all")[0].decoded().shape[:2] == PHOTO.shape[:2]


def test_weak_objects_are_taught_with_advice():
    taught("card", "photo.jpg")
    assert warnings(taught("tiny", saved("a.png", card(2)[:30, :30]), "--whole")) == ["small"]
    assert warnings(taught("plain", saved("b.png", on_table(card(1) * 0 + np.uint8([200, 40, 0]))[0]))) == ["plain"]
    twin = taught("twin", saved("c.png", on_table(card(1), turn_deg=70)[0]))
    assert warnings(twin) == ["confusable"]
    assert "'card'" in twin["warnings"][0]["message"]
    assert warnings(taught("other", saved("d.png", on_table(card(5))[0]))) == []


def test_a_folder_is_taught_despite_strays_and_bad_files_which_are_named():
    saved(unicodedata.normalize("NFD", "My photos/tasse à café/IMG 1.JPG"), PHOTO)
    saved("My photos/book/a.webp", on_table(card(2))[0])
    saved("My photos/__MACOSX/a.png", PHOTO)
    Path("My photos/empty").mkdir()
    for name, content in [(".DS_Store", b"x"), ("book/notes.txt", b"x"), ("book/b.HEIC", b"\0\0\0\x18ftypheic")]:
        Path("My photos", name).write_bytes(content)
    Path("My photos/book/c.mov").write_bytes(b"not a video")
    result = run("teach", "things", "--folder", "My photos")
    errors = [line for line in result.output.splitlines() if line.startswith("Error")]
    assert (result.exit_code, len(errors)) == (1, 3)
    assert "empty holds no pictures" in errors[0]
    assert "b.HEIC: it is in HEIC format" in errors[1]
    assert "c.mov" in errors[2]
    assert listed() == {"book": 1, "tasse à café": 1}


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/b", "..", "<b>&[red]", "杯" * 200])
def test_a_name_is_text_and_never_a_path(tmp_path, name):
    assert Path(taught(name, "photo.jpg")["preview"]).parent == Path("things/previews")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photo.jpg", "things"]
    assert listed() == {name: 1}
    assert run("forget", "things", name).exit_code == 0
    assert [path.name for path in Path("things").rglob("*") if path.is_file()] == ["library.json"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("teach things a missing.jpg", "cannot read missing.jpg: No such file"),
        ("teach things a photo.jpg --box 500,0,600,50", "holds none of the 400x300 picture"),
        ("teach things a photo.jpg --box 200,100,150,150", "give its left,top,right,bottom"),
        ("saliency photo.jpg -o photo.jpg", "photo.jpg: it is not a folder"),
        ("evaluate nowhere", "nowhere/truth.json: No such file"),
        ("teach things a photo.jpg --mask small.png", "its mask small.png is 120x150"),
        ("teach things a photo.jpg --mask inverted.png", "must be white on the object"),
        ("teach things a" + " missing.jpg" * 201, "at most 200 views"),
        ("teach photo.jpg a photo.jpg", "it is not a folder"),
        ("teach things --folder .", "has no subfolders"),
        ("find things photo.jpg", "there is no such folder"),
        ("list .", "it has no library.json"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_gives_one_line_and_writes_nothing(arguments, cause):
    saved("small.png", card(1))
    saved("inverted.png", ~MASK * np.uint8(255))
    result = run(*arguments.split())
    [line] = result.output.splitlines()
    assert (result.exit_code, Path("things").exists()) == (1, False)
    assert cause in line


def test_find_reads_folders_goes_past_a_bad_file_and_overwrites_no_input():
    library_of(card=1).save("things")
    inputs = [saved("in/a.jpg", PHOTO), saved("in/a.png", table()), saved("in/a.found.jpg", table())]
    Path("in/0.png").write_bytes(b"x")
    before = [Path(name).read_bytes() for name in inputs]
    result = run("find", "things", "in", "--annotate", "in")
    assert result.exit_code == 1
    assert "in/a.jpg: card (1.00) at 200,150" in result.output
    assert [Path(name).read_bytes() for name in inputs] == before
    assert cv2.absdiff(read_image(Path("in/a.found-2.jpg")), PHOTO).max() > 100
    assert Path("in/a.found-3.jpg").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("search things room.jpg --video room.jpg", "end its name with .mp4"),
        ("search things room.jpg --path room.jpg", "would overwrite an input"),
        ("search things room.jpg --path path.txt", "end its name with .png or .jpg"),
        ("search things room.jpg --video nowhere/a.mp4", "a folder that exists"),
        ("search things room.jpg --target crad", "did you mean 'card'"),
        ("show things card --picture VIEW", "would overwrite an input"),
    ],
)
def test_a_bad_output_is_refused_before_any_work_and_no_file_changes(arguments, cause):
    library_of(card=1).save("things")
    saved("room.jpg", table(400, 200))
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    result = run(*arguments.replace("VIEW", str(next(Path("things/views").iterdir()))).split())
    [line] = result.output.splitlines()
    assert (result.exit_code, cause in line) == (1, True)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_an_empty_folder_does_not_lose_the_batch():
    Path("empty").mkdir()
    for command, result in [("teach things card", "1 new view"), ("find things", "card (1.00)")]:
        output = run(*command.split(), "empty", "photo.jpg").output
        assert "empty holds no pictures" in output
        assert result in output


def test_a_path_may_start_with_a_tilde_but_may_not_be_empty(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "the path is empty" in run("teach", "", "card", "photo.jpg").output
    [report] = run_json("teach", "~/things", "card", saved("~no-such-user.png", PHOTO))
    assert Path(report["objects"][0]["preview"]).parent == tmp_path / "things" / "previews"
    assert not Path("library.json").exists()


def test_a_box_on_a_large_photo_gives_the_view_that_it_gives_on_a_small_one():
    saved("large.bmp", cv2.resize(PHOTO, None, fx=8, fy=8))
    assert taught("card", "large.bmp", "--box", "960,480,2240,1920")["taught"][0]["mask"] == "separated"
    mask = av.Library.load("things").views("card")[0].decoded()[..., 3] > 0
    truth = MASK[Box.around(MASK).slices].astype(np.uint8)
    assert overlap(mask, cv2.resize(truth, mask.shape[::-1]) > 0) > 0.93


def test_show_gives_views_networks_and_the_ranking():
    library = library_of(card=1)
    library.teach("grey", cv2.cvtColor(table(), cv2.COLOR_BGR2GRAY))
    library.save("things")
    assert [each["name"] for each in run_json("show", "things")[0]["objects"]] == ["card", "grey"]
    [report] = run_json("show", "things", "card", "--picture", "card.png")
    [view] = report["views"]
    assert read_image(Path(view["picture"])).shape == (view["height"], view["width"], 3) == card(1).shape
    assert len(view["network"]) > 20
    assert all(0 <= point["x"] <= 120 and 0 <= point["y"] <= 150 for point in view["network"])
    assert Path("card.png").exists()
    assert "rank 1 of 2" in run("show", "things", "card").output


def test_rename_and_forget_refuse_what_would_lose_an_object():
    library = library_of(one=1, two=2)
    library.teach("one", card(3))
    library.save("things")
    assert "already has" in run("rename", "things", "one", "two").output
    assert "did you mean 'two'" in run("forget", "things", "one", "twoo").output
    assert "no view 3" in run("forget", "things", "one", "--view", 3).output
    assert listed() == {"one": 2, "two": 1}
    run("rename", "things", "one", "uno")
    run("forget", "things", "uno", "--view", 1)
    assert listed() == {"two": 1, "uno": 1}
    assert names_found(av.Library.load("things"), on_table(card(3))[0]) == ["uno"]


def test_merge_copies_objects_and_pools_namesakes_only_when_told_to():
    library_of(one=1, two=2).save("things")
    library_of(one=1, three=3).save("agreeing")
    library_of(two=4, five=5).save("clashing")
    assert "'two'" in run("merge", "things", "agreeing", "clashing").output
    assert listed() == {"one": 1, "two": 1}
    run("merge", "things", "agreeing", "clashing", "--join")
    assert listed() == {"one": 1, "two": 2, "three": 1, "five": 1}
    assert listed("clashing") == {"two": 1, "five": 1}
    assert len(list(Path("things/views").iterdir())) == 5


@pytest.mark.parametrize("from_kernel", [False, True])
def test_ctrl_c_ends_quietly_and_teaches_nothing(monkeypatch, from_kernel):
    def interrupted(*_):
        try:
            raise KeyboardInterrupt
        finally:
            if from_kernel:
                raise SystemError("returned a result with an exception set")

    monkeypatch.setattr("active_vision.library.compiler.compile_object", interrupted)
    result = run("teach", "things", "card", "photo.jpg")
    assert (result.exit_code, result.output, Path("things").exists()) == (130, "", False)


def test_a_picture_is_not_taken_for_a_missing_name():
    result = run("teach", "things", "photo.jpg", "photo.jpg")
    assert (result.exit_code, Path("things").exists()) == (2, False)
    assert "NAME comes first" in result.output
