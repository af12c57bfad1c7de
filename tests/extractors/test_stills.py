import numpy as np
import pytest
from PIL import Image, ImageCms

from fx.extractors.media.kinds import IMAGE_SUFFIXES
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import Region, RgbPicture
from fx.extractors.media.source import MediaError
from tests.extractors.test_video import CARD, difference, read
from tests.scenes import write_image

GREY = np.repeat(CARD[..., :1], 3, axis=2)
# What a camera stores for each EXIF orientation, given the upright picture.
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).transpose(1, 0, 2),
    8: lambda upright: np.rot90(upright, -1),
}


def pixels_of(path):
    source, times, frames = read(path)
    assert (source.kind, source.duration, times.tolist()) == ("image", None, [0])
    return frames[0]


@pytest.mark.parametrize("suffix", ["jpg", "tif", "webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_orientation_is_applied(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {} if suffix == "tif" else {"quality": 98}
    path = write_image(tmp_path / f"a.{suffix}", STORED[orientation](CARD), exif=exif, **options)
    assert difference(pixels_of(path), CARD) < 2


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.fromarray(GREY[..., 0]), GREY),
        ("deep.png", Image.fromarray(GREY[..., 0].astype(np.uint16) * 257), GREY),
        ("deep.tif", Image.fromarray(GREY[..., 0].astype(np.uint16) * 257), GREY),
        ("float.tif", Image.fromarray(GREY[..., 0].astype(np.float32) / 255), GREY),
        ("palette.png", Image.fromarray(GREY).quantize(), GREY),
        ("cmyk.tif", Image.fromarray(CARD).convert("CMYK"), CARD),
        ("half.png", Image.fromarray(np.dstack([CARD, np.full_like(CARD[..., 0], 128)])), CARD / 2 + 127.5),
    ],
)
def test_other_modes_read_as_the_plain_picture(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    assert difference(pixels_of(tmp_path / name), expected) < 3


def test_a_stereo_pair_named_jpg_is_its_first_view(tmp_path):
    Image.fromarray(CARD).save(
        tmp_path / "a.jpg", "MPO", save_all=True, append_images=[Image.fromarray(GREY)], quality=98
    )
    assert difference(pixels_of(tmp_path / "a.jpg"), CARD) < 2


def test_an_embedded_profile_is_converted_to_srgb(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # The same profile under another name, with its red and blue primaries exchanged.
    renamed = profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    swapped = renamed.replace(b"rXYZ", b"-XYZ").replace(b"bXYZ", b"rXYZ").replace(b"-XYZ", b"bXYZ")
    assert difference(pixels_of(write_image(tmp_path / "a.png", CARD[..., ::-1], icc_profile=swapped)), CARD) < 1


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_is_a_video_with_its_own_delays(tmp_path, suffix):
    first, *others = (Image.new("RGB", (40, 30), (level,) * 3) for level in (0, 100, 200))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=others, duration=[50, 200, 100])
    source, times, frames = read(tmp_path / f"a.{suffix}")
    assert (source.kind, source.duration, times.tolist()) == ("video", 0.35, [0, 0.05, 0.25])
    assert [frame.mean() for frame in frames] == pytest.approx([0, 100, 200], abs=2)


@pytest.mark.parametrize(("keep", "cause"), [(0, "empty"), (3, "not an image"), (1200, "truncated")])
def test_a_broken_image_names_the_cause(tmp_path, keep, cause):
    path = write_image(tmp_path / "a.jpg", CARD, quality=98)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(MediaError, match=cause):
        read(path)


@pytest.mark.parametrize("step", [0.5, 1, 3, 8])
def test_a_sample_is_centred_on_its_region_at_any_scale(step):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[None, :, None], (256, 256, 3)).copy()
    sample = RgbPicture(ramp).sample(Region(128, 128, 16 * step, 16 * step), (16, 16))
    # The pixel that covers x to x + 1 has the value x.
    assert sample[8, :, 0] == pytest.approx(127.5 + (np.arange(16) - 7.5) * step, abs=1.01)


def test_real_files_of_every_format_are_read(data):
    paths = [path for path in (data / "formats").rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES]
    assert len(paths) > 40
    for path in paths:
        _, picture = next(open_media(path).frames())
        assert picture.sample(picture.whole, (32, 32)).std() > 0, path.name
    plain = pixels_of(data / "formats/pillow/hopper.png")
    for path in (data / "formats/pillow").glob("hopper[._][!g]*"):
        assert difference(pixels_of(path), plain) < 8, path.name
