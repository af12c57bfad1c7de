"""The tables about how a picture looks: the 4,111 features of Wei and Stillwell (2017), and a few more."""

import pyarrow as pa

from fx.schemas.table import PER_FRAME, Table, column

COLOUR_NAMES = ("black", "blue", "brown", "grey", "green", "orange", "pink", "purple", "red", "white", "yellow")
GLCM_STATISTICS = {
    "contrast": ("Mean squared difference", "0 to 49"),
    "correlation": ("Correlation", "-1 to 1"),
    "energy": ("Sum of the squared shares of the pairs", "0 to 1"),
    "homogeneity": ("Mean of 1 / (1 + difference)", "0.125 to 1"),
}
GIST_SCALARS = {f"gist_s{scale}_o{turn}": (scale, turn) for scale in range(3) for turn in range(8)}
SMALLEST_TEXTURED_SIDE = 32

_CHANNELS = {"h": "hue", "s": "saturation", "v": "value"}
_IF_SMALL = f" NULL if the working image is under {SMALLEST_TEXTURED_SIDE} px on a side."
_IF_NO_FACE = " NULL without a face."
_IF_UNCLEAR = " NULL without a face that has landmarks."


def _measure(name: str, meaning: str, range: str = "0 to 1", unit: str = "") -> pa.Field:
    return column(name, pa.float32(), meaning, range=range, unit=unit)


def _flag(name: str, meaning: str) -> pa.Field:
    return column(name, pa.int8(), meaning, range="0, 1")


COLOUR = (
    _measure("hue_circular_variance", "Spread of the hues of the pixels that are not grey; 0 if all are."),
    _measure("saturation_mean", "Mean HSV saturation."),
    _measure("value_mean", "Mean HSV value."),
    _measure("saturation_sd", "Standard deviation of HSV saturation.", "0 to 0.5"),
    _measure("value_sd", "Standard deviation of HSV value.", "0 to 0.5"),
    _measure("colour_valence", "Pleasure that the colours suggest: 0.69 V + 0.22 S.", "0 to 0.91"),
    _measure("colour_arousal", "Arousal that the colours suggest: -0.31 V + 0.60 S.", "-0.31 to 0.6"),
    _measure("colour_dominance", "Dominance that the colours suggest: -0.76 V + 0.32 S.", "-0.76 to 0.32"),
    _measure("colourfulness", "Earth mover's distance to using all colours equally. Lower is more varied.", "0 to 155"),
    *(_measure(f"{name}_share", f"Share of the pixels that would be called {name}.") for name in COLOUR_NAMES),
    _measure("dark_channel", "Mean of the darkest channel's minimum in 10 x 10 windows. High in haze and blur."),
    _measure("colour_sensitivity", "Peak of the 64-bin colour histogram, weighted by luminance.", "0 to 0.75"),
)

COMPOSITION = (
    _measure("edge_share", f"Share of the pixels on Canny edges.{_IF_SMALL}"),
    column("region_count", pa.int32(), f"Regions of one colour, by mean shift.{_IF_SMALL}", range="0 to 819"),
    _measure("region_share", f"Those regions' mean share of the picture; 0 if there are none.{_IF_SMALL}"),
    _measure("symmetry_horizontal", "Likeness of the grey image to itself mirrored left to right."),
    _measure("symmetry_vertical", "Likeness of the grey image to itself mirrored top to bottom."),
)

TEXTURE = (
    _measure("entropy", f"Mean entropy of the grey levels in 9 x 9 windows.{_IF_SMALL}", "0 to 6.34", "bits"),
    _measure("sharpness_mean", "Mean of the 16 blocks' spectral and spatial sharpness."),
    _measure("sharpness_variance", "Variance of the blocks' sharpness.", "0 to 0.25"),
    _measure("sharpness_min", "Sharpness of the softest block."),
    _measure("sharpness_max", "Sharpness of the sharpest block."),
    *(
        _measure(
            f"wavelet_{letter}{level}",
            f"Mean absolute Haar detail of {channel} at level {level}; 1 is finest.{_IF_SMALL}",
            f"0 to {2 ** (level - 2):g}",
        )
        for letter, channel in _CHANNELS.items()
        for level in (1, 2, 3)
    ),
    *(
        _measure(f"wavelet_{letter}_sum", f"Sum of the three levels of {channel}.{_IF_SMALL}", "0 to 3.5")
        for letter, channel in _CHANNELS.items()
    ),
    _measure("tamura_coarseness", f"Mean size of the texture's elements.{_IF_SMALL}", "2 to 32", "px"),
    _measure("tamura_contrast", f"Grey's standard deviation over its kurtosis's fourth root.{_IF_SMALL}", "0 to 0.5"),
    _measure("tamura_directionality", f"How far the strong gradients share one direction.{_IF_SMALL}"),
    *(
        _measure(f"glcm_{name}_{letter}", f"{meaning} of neighbouring pixels' {channel}, in 8 levels.{_IF_SMALL}", span)
        for letter, channel in _CHANNELS.items()
        for name, (meaning, span) in GLCM_STATISTICS.items()
    ),
    *(
        _measure(
            name,
            f"Gabor response at scale {scale} (0 is finest) to lines {turn * 22.5:g} deg anticlockwise of upright.",
            ">= 0",
        )
        for name, (scale, turn) in GIST_SCALARS.items()
    ),
)

_SKIN = _measure("skin_share", "Share of the pixels with the chroma of skin, which wood and sand also have.")

BODY_AND_FACE = (
    _flag("body_present", "1 if a person is in the picture."),
    _measure("body_share", "The largest person's box over the picture's area; 0 without one."),
    _SKIN,
    column("face_count", pa.int32(), "Faces found.", range=">= 0"),
    _measure("face_share", "The largest face's box over the picture's area; 0 without one."),
    _measure("face_x", f"That box's centre over the picture's width.{_IF_NO_FACE}"),
    _measure("face_y", f"That box's centre over the picture's height.{_IF_NO_FACE}"),
    _flag("glasses", f"1 if the largest face wears glasses with clear lenses.{_IF_UNCLEAR}"),
    _flag("sunglasses", f"1 if the largest face wears sunglasses.{_IF_UNCLEAR}"),
    _measure("face_pitch", f"The largest face's pitch; positive looks down.{_IF_UNCLEAR}", "-180 to 180", "deg"),
    _measure("face_roll", f"Its roll; positive tilts clockwise in the picture.{_IF_UNCLEAR}", "-180 to 180", "deg"),
    _measure("face_yaw", f"Its yaw; positive turns the nose to the picture's left.{_IF_UNCLEAR}", "-90 to 90", "deg"),
)

_SMILE = _measure("face_smile", f"How much the largest face smiles.{_IF_UNCLEAR}")

_FURTHER = (
    _measure("rms_contrast", "Standard deviation of L*.", "0 to 50"),
    _measure("lightness_entropy", "Entropy of the 256-bin histogram of L*.", "0 to 8", "bits"),
    _measure("hue_entropy", "Entropy of the 256-bin histogram of hue, without grey pixels.", "0 to 8", "bits"),
    _measure("balance", "Mean of 8 imbalances of mass; 0 is balanced. NULL if all black or white.", "0 to 100", "%"),
    _measure("fourier_slope", "Log-log slope of power from 10 to 64 cycles a picture; NULL if flat.", "about -2.5"),
    _measure("colourfulness_hasler", "Hasler and Süsstrunk's colourfulness. Higher is more vivid.", ">= 0"),
)

PIXEL_SCALARS = tuple(field.name for field in (*COLOUR, *COMPOSITION, *TEXTURE, _SKIN, *_FURTHER))
"""The columns that need no network."""

AESTHETICS = Table(
    "aesthetics", "sampled frame", (*PER_FRAME, *COLOUR, *COMPOSITION, *TEXTURE, *BODY_AND_FACE, _SMILE, *_FURTHER)
)


def _descriptor(name: str, length: int, meaning: str, range: str = "0 to 1") -> pa.Field:
    meaning = f"{length} values for each of 4 x 4 blocks, row by row: {meaning}."
    return column(name, pa.list_(pa.float32(), 16 * length), meaning, range=range)


AESTHETICS_LOCAL = Table(
    "aesthetics_local",
    "sampled frame",
    (
        *PER_FRAME,
        _descriptor("colour", 32, "the shares of 8 hues x 2 saturations x 2 values"),
        _descriptor("lbp", 59, "the shares of the 58 uniform local binary patterns, and of all others"),
        _descriptor("gist", 32, "the mean Gabor response at 4 scales x 8 orientations", ">= 0"),
        _descriptor("sift", 128, "the mean SIFT descriptor, by cell row, cell column and direction"),
    ),
)
