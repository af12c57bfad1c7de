import contextlib

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from fx.extractors.media.kinds import IMAGE_SUFFIXES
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


@pytest.mark.parametrize("suffix", ["jpg", "png", "gif", "webp", "tif", "bmp", "avif", "jp2", "ppm"])
def test_a_still_cut_anywhere_is_an_error(tmp_path, suffix):
    path = write_image(tmp_path / f"a.{suffix}", CARD)
    content = path.read_bytes()
    for share in 0.05, 0.3, 0.6, 0.9:
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(MediaError):
            read(path)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_cut_anywhere_is_never_whole(tmp_path, suffix):
    first, *others = (Image.fromarray(np.roll(CARD[::16, ::16], shift, axis=1)) for shift in range(3))
    first.save(path := tmp_path / f"a.{suffix}", save_all=True, append_images=others, duration=50)
    content = path.read_bytes()
    assert read(path)[0].damage is None
    for keep in range(1, len(content) - 12, 1 if suffix == "gif" else 7):
        path.write_bytes(content[:keep])
        with contextlib.suppress(MediaError):
            source, times, _ = read(path)
            assert source.damage or len(times) == 3, keep


def over_white(pixels):
    """OpenCV's grey, BGR or BGRA of 8 or 16 bits, as RGB."""
    values = np.atleast_3d(pixels) / np.iinfo(pixels.dtype).max
    alpha = values[..., 3:] if values.shape[2] == 4 else 1
    return 255 * np.broadcast_to(values[..., 2::-1] * alpha + 1 - alpha, (*values.shape[:2], 3))


def test_each_real_file_has_the_pixels_that_opencv_reads(data):
    paths = [path for folder in ("pillow", "pngsuite") for path in (data / "formats" / folder).glob("*.*")]
    assert len(paths) >= 49
    for path in paths:
        source, times, frames = read(path)
        assert (path.suffix in IMAGE_SUFFIXES, source.damage) == (True, None), path.name
        if path.stem in ("chi", "iss634"):
            animation = cv2.imreadanimation(str(path))[1]
            # As in browsers, a frame without a delay lasts 100 ms.
            ends = np.cumsum([delay or 100 for delay in animation.durations]) / 1000
            assert (source.kind, [*times[1:], source.duration]) == ("video", pytest.approx(ends)), path.name
            expected = animation.frames
        else:
            assert (source.kind, times.tolist()) == ("image", [0]), path.name
            expected = [cv2.imread(path, cv2.IMREAD_UNCHANGED)]
            frames = [STORED[int(path.stem[-1]) if "orientation" in path.stem else 1](frames[0])]
        for ours, theirs in zip(frames, expected, strict=True):
            assert difference(ours, over_white(theirs)) < 1, path.name


def test_every_form_of_one_real_photograph_is_that_photograph(data):
    plain = over_white(cv2.imread(data / "formats/pillow/hopper.png"))
    for path in (data / "formats/pillow").glob("hopper*"):
        grey = np.dstack([plain @ (0.299, 0.587, 0.114)] * 3)
        assert difference(pixels_of(path), grey if "gray" in path.name else plain) < 8, path.name


def test_real_heif_files_have_the_pixels_that_ffmpeg_decodes(data):
    def tiles(path):
        with av.open(path) as container:
            return [frame.to_ndarray(format="rgb24") for frame in container.decode(*container.streams.video)]

    path = data / "formats/heic/samplefilehub.heif"
    assert difference(pixels_of(path), tiles(path)[0]) < 2

    # A phone's photograph: a grid of tiles, in Display P3.
    path = data / "formats/heic/IMG_5195.HEIC"
    grid = np.reshape(tiles(path), (7, 6, 512, 512, 3)).swapaxes(1, 2).reshape(7 * 512, 6 * 512, 3)
    stored = grid[:3313:8, :2566:8] / 255
    light = np.where(stored < 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    light = (light @ np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]).T).clip(0, 1)
    expected = 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    ours = pixels_of(path)[::8, ::8]
    assert difference(ours, expected) < min(1.5, difference(ours, 255 * stored) / 2)
