import struct
import zlib

import cv2
import numpy as np
import pytest
from library_support import card
from PIL import Image, ImageCms, ImageOps

from active_vision.errors import InputError
from active_vision.library.images import image_files, read_image, read_mask, read_view

CARD = cv2.GaussianBlur(card(1), (0, 0), 2)
GREY = cv2.cvtColor(CARD, cv2.COLOR_BGR2GRAY)
PICTURE = Image.fromarray(cv2.cvtColor(CARD, cv2.COLOR_BGR2RGB))
MASK = cv2.circle(np.zeros(GREY.shape, np.uint8), (50, 60), 40, 255, -1)


def error_levels(image, expected):
    return np.abs(image.astype(int) - expected.reshape(*GREY.shape, -1)).mean()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("IMG 0001.JPG", "RGB"),
        ("print.jpg", "CMYK"),
        ("tasse à café 杯.png", "RGB"),
        ("opaque.png", "RGBA"),
        ("palette.png", "P"),
        ("a.webp", "RGB"),
        ("a.tif", "RGB"),
        ("a.bmp", "RGB"),
        ("a.gif", "P"),
        ("grey.png", "L"),
        ("grey.jpg", "L"),
        ("grey alpha.png", "LA"),
    ],
)
def test_each_format_gives_the_same_picture(tmp_path, name, mode):
    (PICTURE.quantize() if mode == "P" else PICTURE.convert(mode)).save(tmp_path / name, quality=95)
    image, mask = read_view(tmp_path / name)
    assert (image.dtype, image.shape, mask) == (np.uint8, CARD.shape, None)
    assert error_levels(image, GREY if "L" in mode else CARD) < 5


@pytest.mark.parametrize("gain", [4, 16, 64, 257], ids=["10 bits", "12 bits", "14 bits", "16 bits"])
@pytest.mark.parametrize("picture", [CARD, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_deep_pixels_are_scaled_by_the_bits_that_they_use(tmp_path, name, picture, gain):
    cv2.imwrite(str(tmp_path / name), picture.astype(np.uint16) * gain)
    assert error_levels(read_image(tmp_path / name), picture) == 0


def test_a_dark_picture_of_8_bits_stays_dark(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), CARD // 8)
    assert error_levels(read_image(tmp_path / "a.png"), CARD // 8) == 0


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize(
    ("orientation", "turn_deg", "is_mirrored"),
    [(2, 0, True), (3, 180, False), (4, 180, True), (5, 90, True), (6, 90, False), (7, 270, True), (8, 270, False)],
)
def test_exif_orientation_is_undone_for_the_picture_and_its_alpha(tmp_path, suffix, orientation, turn_deg, is_mirrored):
    stored = PICTURE.copy()
    if suffix != ".jpg":
        stored.putalpha(Image.fromarray(MASK))
    stored = (ImageOps.mirror(stored) if is_mirrored else stored).rotate(turn_deg, expand=True)
    options = {"tiffinfo": {0x0112: orientation}} if suffix == ".tif" else {"exif": exif(orientation), "quality": 95}
    stored.save(tmp_path / f"a{suffix}", **options)
    image, mask = read_view(tmp_path / f"a{suffix}")
    assert np.abs(image.astype(int) - CARD)[MASK > 0].mean() < 4
    assert mask is None if suffix == ".jpg" else np.array_equal(mask, MASK > 0)


def test_faulty_exif_does_not_cost_the_picture_or_its_orientation(tmp_path):
    tags = struct.pack("<HHHII", 2, 0x0112, 3, 1, 6) + struct.pack("<HHI4sI", 0x011A, 2, 3, b"72", 0)  # dpi as text
    PICTURE.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + tags, quality=95)
    PICTURE.save(tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert error_levels(read_image(tmp_path / "a.jpg"), CARD) < 4
    assert error_levels(read_image(tmp_path / "a.png"), CARD) == 0


@pytest.mark.parametrize("opaque", [1, 100, 255])
def test_alpha_is_a_mask_on_whatever_scale(tmp_path, opaque):
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([CARD, MASK // 255 * opaque]))
    assert np.array_equal(read_view(tmp_path / "a.png")[1], MASK > 0)


def test_a_large_picture_is_read_whole_or_halved_while_it_is_large_enough(tmp_path):
    large = cv2.resize(CARD, (960, 1200))
    for name in ("a.jpg", "a.bmp"):
        cv2.imwrite(str(tmp_path / name), large)
        assert cv2.absdiff(read_image(tmp_path / name), large).mean() < 2
        assert error_levels(read_image(tmp_path / name, 100), CARD) < 4


def test_a_200_megapixel_photo_is_within_the_limit_and_pillows_own_is_left_alone(tmp_path):
    usual = Image.MAX_IMAGE_PIXELS
    content = cv2.imencode(".jpg", np.zeros((16, 16), np.uint8))[1].tobytes()
    size_at = content.index(b"\xff\xc0") + 5  # the decoder fills in the blocks that the file lacks
    (tmp_path / "a.jpg").write_bytes(content[:size_at] + struct.pack(">HH", 12_240, 16_320) + content[size_at + 4 :])
    assert read_image(tmp_path / "a.jpg", 1200).shape == (1530, 2040, 3)
    assert usual == Image.MAX_IMAGE_PIXELS


def test_a_palettes_transparent_colour_is_the_mask(tmp_path):
    stored = PICTURE.quantize(255)
    stored.paste(255, mask=Image.fromarray(~MASK))
    stored.putpalette([*stored.getpalette()[:765], 0, 0, 0])
    stored.save(tmp_path / "a.png", transparency=255)
    assert np.array_equal(read_view(tmp_path / "a.png")[1], MASK > 0)


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    Image.fromarray(CARD).save(tmp_path / "swapped.png", icc_profile=swapped)
    PICTURE.save(tmp_path / "damaged.png", icc_profile=b"nonsense")
    assert error_levels(read_image(tmp_path / "swapped.png"), CARD) < 1
    assert error_levels(read_image(tmp_path / "damaged.png"), CARD) == 0


@pytest.mark.parametrize(("name", "white"), [("a.png", 255), ("labels.png", 1), ("a.jpg", 255)])
def test_a_mask_file_may_be_white_ones_or_lossy(tmp_path, name, white):
    cv2.imwrite(str(tmp_path / name), MASK // 255 * white)
    assert np.array_equal(read_mask(tmp_path / name), MASK > 0)


def png_header(width, height):
    """With no pixels behind it, so that only a check before decoding can speak of its size."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    framed = [struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("IMG_1.HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "in HEIC format"),
        ("renamed.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "in HEIC format"),
        ("a.dng", b"II*\0", "raw file"),
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"<html>", "not a JPEG"),
        ("half.jpg", cv2.imencode(".jpg", CARD)[1].tobytes()[:3000], "damaged"),
        ("half.png", cv2.imencode(".png", CARD)[1].tobytes()[:3000], "damaged"),
        ("big.png", png_header(16_000, 16_000), "more than 250,000,000 pixels"),
        ("huge.png", png_header(60_000, 60_000), "more than 250,000,000 pixels"),
        ("missing.png", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_image(tmp_path / name)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".bmp", ".gif"])
def test_random_damage_gives_a_picture_or_a_plain_error(tmp_path, suffix):
    path, random, refused = tmp_path / f"a{suffix}", np.random.default_rng(0), 0
    PICTURE.resize((24, 24)).save(path, exif=exif(6))
    clean = np.fromfile(path, np.uint8)
    for _ in range(60):
        damaged = clean.copy()
        damaged[random.integers(0, 120, 3)] = random.integers(0, 256, 3)
        damaged.tofile(path)
        try:
            assert read_image(path).shape[2] == 3
        except InputError:
            refused += 1
    assert refused


def test_one_pixel_is_a_picture(tmp_path):
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").tolist() == [[[3, 2, 1]]]


def test_strays_in_a_folder_are_passed_over(tmp_path):
    for name in ("b.JPEG", "a.png", "c.heic", "d.pnm", ".DS_Store", "._a.png", "Thumbs.db", "a.xmp"):
        (tmp_path / name).touch()
    (tmp_path / "folder.jpg").mkdir()
    assert [path.name for path in image_files(tmp_path)] == ["a.png", "b.JPEG", "c.heic", "d.pnm"]
