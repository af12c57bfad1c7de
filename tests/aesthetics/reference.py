"""Every low-level feature as its definition reads: float64, library calls and no shortcuts.

These are the oracles of fx.extractors.aesthetics, and share no code with it.
"""

import itertools
import math
from functools import cache

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import fft, ndimage, sparse, stats
from skimage import color, feature
from skimage.filters import rank

BIN_CENTRES = np.array(list(itertools.product((32, 96, 160, 224), repeat=3))) / 255
BIN_LUV = color.rgb2luv(BIN_CENTRES)


def shrunk(rgb, longer_side, resample):
    height, width = rgb.shape[:2]
    longer = max(height, width)
    if longer <= longer_side:
        return rgb
    size = [max(1, math.floor(side * longer_side / longer + 0.5)) for side in (width, height)]
    return np.asarray(Image.fromarray(rgb).resize(size, resample))


def working_image(rgb):
    return shrunk(rgb, 512, Image.Resampling.BILINEAR)


def square_image(rgb):
    return np.asarray(Image.fromarray(rgb).resize((256, 256), Image.Resampling.BILINEAR))


def grey(rgb):
    return ((rgb.astype(int) @ (299, 587, 114) + 500) // 1000).astype(np.uint8)


def quantised(values, levels):
    return np.minimum(levels - 1, np.floor(levels * values + 1e-9)).astype(np.uint8)


def blocks(plane):
    side = len(plane) // 4
    return [plane[y : y + side, x : x + side] for y in range(0, 4 * side, side) for x in range(0, 4 * side, side)]


def hsv_statistics(hsv):
    hue, saturation, value = np.moveaxis(hsv, -1, 0)
    hues = hue[saturation > 0]
    spread = stats.circvar(hues, high=1) if hues.size else 0
    return [spread, saturation.mean(), value.mean(), saturation.std(), value.std()]


def emotion(hsv):
    saturation, value = hsv[..., 1].mean(), hsv[..., 2].mean()
    return [0.69 * value + 0.22 * saturation, -0.31 * value + 0.60 * saturation, -0.76 * value + 0.32 * saturation]


def histogram_64(rgb):
    bins = (rgb // 64).astype(int) @ (16, 4, 1)
    return np.bincount(bins.ravel(), minlength=64) / bins.size


def colourfulness(rgb):
    return stats.wasserstein_distance_nd(BIN_LUV, BIN_LUV, histogram_64(rgb))


def hasler_suesstrunk(rgb):
    red, green, blue = np.moveaxis(rgb.astype(float), -1, 0)
    a, b = red - green, (red + green) / 2 - blue
    return math.sqrt(a.var() + b.var()) + 0.3 * math.hypot(a.mean(), b.mean())


def colour_names(rgb, table):
    names = table[(rgb // 8).astype(int) @ (1, 32, 1024)]
    return np.bincount(names.ravel(), minlength=11) / names.size


def dark_channel(rgb):
    return ndimage.minimum_filter(rgb.min(axis=2), size=10, mode="nearest").mean() / 255


def sensitivity(rgb):
    return (histogram_64(rgb) * (((BIN_CENTRES + 0.055) / 1.055) ** 2.4 @ (0.2126, 0.7152, 0.0722))).max()


def skin(rgb):
    cb, cr = 128 + rgb @ (-0.168736, -0.331264, 0.5), 128 + rgb @ (0.5, -0.418688, -0.081312)
    return np.mean((cb >= 77) & (cb <= 127) & (cr >= 133) & (cr <= 173))


def edges(y8):
    return feature.canny(y8 / 255, sigma=math.sqrt(2), low_threshold=0.1, high_threshold=0.2, mode="nearest").mean()


def mean_shift(luv):
    height, width = luv.shape[:2]
    pixels = np.dstack([np.indices((height, width)).transpose(1, 2, 0), luv])
    padded = np.pad(pixels, ((7, 7), (7, 7), (0, 0)), constant_values=1e6)
    windows = sliding_window_view(padded, (15, 15), axis=(0, 1))
    for row in pixels:
        moving = np.arange(width)
        for _ in range(20):
            y, x = np.floor(row[moving, :2] + 0.5).astype(int).T
            near = windows[y, x].reshape(-1, 5, 225)
            alike = ((near[:, 2:] - row[moving, 2:, None]) ** 2).sum(axis=1) <= 6.5**2
            counts = alike.sum(axis=1, keepdims=True)
            means = np.where(counts, (near @ alike[..., None])[..., 0] / np.maximum(counts, 1), row[moving])
            moves = np.linalg.norm(means - row[moving], axis=1)
            row[moving] = means
            moving = moving[moves >= 0.1]
            if not moving.size:
                break
    return pixels[..., 2:]


def linked_regions(modes):
    index = np.arange(modes[..., 0].size).reshape(modes.shape[:2])
    across, down = (np.linalg.norm(np.diff(modes, axis=axis), axis=2) < 3.25 for axis in (1, 0))
    first = np.concatenate([index[:, :-1][across], index[:-1][down]])
    second = np.concatenate([index[:, 1:][across], index[1:][down]])
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(index.size, index.size))
    areas = np.bincount(sparse.csgraph.connected_components(links, directed=False)[1])
    areas = areas[areas >= 20]
    return [len(areas), areas.mean() / index.size if len(areas) else 0]


def regions(rgb):
    return linked_regions(mean_shift(color.rgb2luv(shrunk(rgb, 128, Image.Resampling.BOX))))


def symmetry(y8):
    y = y8 / 255
    return [1 - np.abs(y - y[:, ::-1]).mean(), 1 - np.abs(y - y[::-1]).mean()]


def local_entropy(y8):
    return rank.entropy(y8, np.ones((9, 9), bool)).mean()


def sharpness(y8):
    windows = sliding_window_view(np.pad(y8.astype(float), 12, "symmetric"), (32, 32))[::8, ::8]
    hann = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(1, 33) / 33)
    magnitudes = np.abs(fft.fft2(windows * np.outer(hann, hann))).reshape(1024, 1024)
    frequencies = fft.fftfreq(32, 1 / 32)
    rings = np.rint(np.hypot(frequencies[:, None], frequencies)).reshape(-1, 1) == np.arange(1, 17)
    amplitudes = magnitudes @ (rings / rings.sum(axis=0))
    alpha = -np.polyfit(np.log(np.arange(1, 17)), np.log(amplitudes + 1e-12).T, 1)[0]
    spectral = 1 / (1 + np.exp(3 * (alpha.reshape(32, 32) - 2)))
    corners = [windows[..., 11 + dy : 20 + dy, 11 + dx : 20 + dx] for dy in (0, 1) for dx in (0, 1)]
    spatial = sum(np.abs(a - b) for a, b in itertools.combinations(corners, 2)).max(axis=(2, 3)) / (4 * 255)
    means = np.mean(blocks(np.sqrt(spectral * spatial)), axis=(1, 2))
    return [means.mean(), means.var(), means.min(), means.max()]


def wavelet(hsv):
    cropped = hsv[: hsv.shape[0] // 8 * 8, : hsv.shape[1] // 8 * 8]
    levels = [
        [np.abs(bands).mean() for bands in pywt.wavedec2(plane, "db1", level=3)[:0:-1]]
        for plane in np.moveaxis(cropped, -1, 0)
    ]
    return [*np.ravel(levels), *np.sum(levels, axis=1)]


def coarseness(y8):
    height, width = y8.shape
    totals = np.pad(np.pad(y8.astype(int), 32, "symmetric").cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    differences = []
    for s in (32, 16, 8, 4, 2):
        means = (totals[s:, s:] - totals[:-s, s:] - totals[s:, :-s] + totals[:-s, :-s]) / s**2
        right, left, below, above = (
            means[32 + dy :, 32 + dx :][:height, :width]
            for dy, dx in ((-s // 2, 0), (-s // 2, -s), (0, -s // 2), (-s, -s // 2))
        )
        differences.append(np.maximum(np.abs(right - left), np.abs(below - above)))
    return (32 >> np.argmax(differences, axis=0)).mean()


def tamura_contrast(y8):
    y = y8.ravel() / 255
    return y.std() / stats.kurtosis(y, fisher=False) ** 0.25 if np.ptp(y) else 0


def directionality(y8):
    gx, gy = (ndimage.prewitt(y8.astype(float), axis)[1:-1, 1:-1] for axis in (1, 0))
    kept = (np.abs(gx) + np.abs(gy)) / 2 >= 12
    if not kept.any():
        return 0
    bins = np.floor(16 * np.arctan2(gy[kept], gx[kept]) / np.pi + 0.5).astype(int) % 16
    p = np.bincount(bins, minlength=16) / len(bins)
    apart = np.abs(np.arange(16) - p.argmax())
    return max(0, 1 - p @ np.minimum(apart, 16 - apart) ** 2 / 21.5)


def glcm(hsv):
    i, j = np.indices((8, 8))
    values = []
    for plane in np.moveaxis(hsv, -1, 0):
        matrix = feature.graycomatrix(quantised(plane, 8), [1], [0], levels=8, normed=True)
        values += [feature.graycoprops(matrix, name).item() for name in ("contrast", "correlation", "ASM")]
        values.append((matrix[..., 0, 0] / (1 + np.abs(i - j))).sum())
    return values


def block_colours(hsv):
    bins = 4 * quantised(hsv[..., 0], 8) + 2 * quantised(hsv[..., 1], 2) + quantised(hsv[..., 2], 2)
    return np.concatenate([np.bincount(block.ravel(), minlength=32) / block.size for block in blocks(bins)])


def lbp_codes(y8):
    y, x = np.indices(y8.shape)
    neighbours = (
        ndimage.map_coordinates(y8 / 1, (y - 2 * np.sin(angle), x + 2 * np.cos(angle)), order=1, mode="nearest")
        for angle in np.pi * np.arange(8) / 4
    )
    return sum((neighbour - y8 >= -1e-6) << p for p, neighbour in enumerate(neighbours))


def lbp_histograms(codes):
    uniform = [code for code in range(256) if (code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2]
    bins = np.array([uniform.index(code) if code in uniform else 58 for code in range(256)])[codes]
    bins = np.pad(bins[2:-2, 2:-2], 2, constant_values=-1)
    return np.concatenate([np.bincount(b[b >= 0], minlength=59) / np.sum(b >= 0) for b in blocks(bins)])


@cache
def gabor_filters():
    fx, fy = np.meshgrid(fft.fftfreq(320), fft.fftfreq(320))
    filters = []
    for s, o in itertools.product(range(4), range(8)):
        theta = np.arctan2(fy, fx) + np.pi * o / 8
        theta[theta > np.pi] -= 2 * np.pi
        filters.append(np.exp(-3.5 * (np.hypot(fx, fy) / (0.3 / 1.85**s) - 1) ** 2 - 2 * np.pi * theta**2))
    return filters


def gist(rgb):
    intensity = rgb.mean(axis=2)
    intensity -= intensity.min()
    a = np.pad(np.log1p(intensity * 255 / max(1, intensity.max())), 5, "symmetric")
    u = fft.fftfreq(266, 1 / 266)
    gain = 2 ** (-(u[:, None] ** 2 + u**2) / 16)
    d = a - fft.ifft2(fft.fft2(a) * gain).real
    o = d / (0.2 + np.sqrt(np.abs(fft.ifft2(fft.fft2(d**2) * gain).real)))
    spectrum = fft.fft2(np.pad(o[5:-5, 5:-5], 32, "symmetric"))
    responses = (np.abs(fft.ifft2(spectrum * gabor))[32:-32, 32:-32] for gabor in gabor_filters())
    return np.array([response.reshape(4, 64, 4, 64).mean(axis=(1, 3)).ravel() for response in responses]).T.ravel()


def dense_sift(y8):
    gy, gx = np.gradient(y8 / 255)
    magnitude, direction = np.hypot(gx, gy), np.arctan2(gy, gx) / (np.pi / 4) % 8
    shares = [np.maximum(0, 1 - np.minimum(np.abs(direction - o), 8 - np.abs(direction - o))) for o in range(8)]
    cells = np.dstack([(magnitude * share).reshape(64, 4, 64, 4).sum(axis=(1, 3)) for share in shares])

    def unit(vectors):
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.where(lengths > 1e-9, vectors / np.maximum(lengths, 1e-9), 0)

    patches = (sliding_window_view(block, (4, 4, 8))[::2, ::2].reshape(49, 128) for block in blocks(cells))
    return np.concatenate([unit(np.minimum(unit(patch), 0.2)).mean(axis=0) for patch in patches])


def entropy_256(values):
    return stats.entropy(np.bincount(quantised(values, 256).ravel()), base=2)


def balance(y8):
    mass = (255 - y8 if np.mean(y8 >= 128) >= 0.5 else y8).astype(float)
    if not mass.any():
        return np.nan
    height, width = mass.shape
    u, v = np.meshgrid((np.arange(width) + 0.5) / width - 0.5, (np.arange(height) + 0.5) / height - 0.5)
    corner = 1 - math.sqrt(0.5)
    shares = []
    for distance, reach, pixels in (
        (u, 0.25, width),
        (v, 0.25, height),
        (u - v, corner, width),
        (u + v, corner, width),
    ):
        low, middle, high = ((mass * np.clip((at - distance) * pixels + 0.5, 0, 1)).sum() for at in (-reach, 0, reach))
        shares += [middle / mass.sum(), (high - low) / mass.sum()]
    return 100 * np.abs(2 * np.array(shares) - 1).mean()


def fourier_slope(y8):
    frequencies = fft.fftfreq(256, 1 / 256)
    radius = np.rint(np.hypot(frequencies[:, None], frequencies)).astype(int)
    power = ndimage.mean(np.abs(fft.fft2(y8 / 255)) ** 2, radius, np.arange(10, 65))
    return np.polyfit(np.log(np.arange(10, 65)), np.log(power), 1)[0]


def paper_scalars(working, square_grey, hsv, local_gist, name_table, colourfulness=colourfulness, regions=regions):
    """The paper's colour, composition and texture features, and skin, in the order of the table's columns."""
    y8 = grey(working)
    return np.hstack(
        [
            hsv_statistics(hsv),
            emotion(hsv),
            colourfulness(working),
            colour_names(working, name_table),
            dark_channel(working),
            sensitivity(working),
            edges(y8),
            regions(working),
            symmetry(y8),
            local_entropy(y8),
            sharpness(square_grey),
            wavelet(hsv),
            [coarseness(y8), tamura_contrast(y8), directionality(y8)],
            glcm(hsv),
            local_gist.reshape(16, 32).mean(axis=0)[:24],
            skin(working),
        ]
    )


def describe(rgb, name_table):
    """All the scalars as one vector, and the four local descriptors."""
    working, square = working_image(rgb), square_image(rgb)
    hsv, lightness, y8 = color.rgb2hsv(working), color.rgb2lab(working)[..., 0], grey(square)
    local = {
        "colour": block_colours(color.rgb2hsv(square)),
        "lbp": lbp_histograms(lbp_codes(y8)),
        "gist": gist(square),
        "sift": dense_sift(y8),
    }
    further = [
        lightness.std(),
        entropy_256(lightness / 100),
        entropy_256(hsv[..., 0][hsv[..., 1] > 0]) if hsv[..., 1].any() else 0,
        balance(grey(working)),
        fourier_slope(y8),
        hasler_suesstrunk(working),
    ]
    return {"scalars": np.hstack([paper_scalars(working, y8, hsv, local["gist"], name_table), further]), **local}
