"""Reproduce the two papers that ladder builds on, on a folder of photographs, and print the tables as Markdown."""

import argparse
import io
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image
from scipy import ndimage

from ladder.media.compare import SsimMeter
from ladder.quality import msiq
from ladder.quality.projection import Floats, project
from ladder.quality.ssim import frame_k, k_from_variances

Change = Callable[[Floats], Floats]

C1, C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
QUALITIES = (35, 45, 55, 65, 75, 85, 95)
MODELS = {"Global MSE": 0.0, "Variance": 1.0, "β = 0.46": 0.46, "σ": 0.5}
WINDOWS: dict[str, Change] = {
    "7×7 uniform": lambda values: ndimage.uniform_filter(values, 7)[3:-3, 3:-3],
    "11×11 Gaussian": lambda values: ndimage.gaussian_filter(values, 1.5, radius=5)[5:-5, 5:-5],
}
KERNELS = {"Area": Image.Resampling.BOX, "Bilinear": Image.Resampling.BILINEAR, "Lanczos": Image.Resampling.LANCZOS}
SCALES = (0.5, 0.75, 1.5, 2)


def jpeg(picture: Floats, quality: int) -> Floats:
    file = io.BytesIO()
    Image.fromarray(picture.astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file), np.float64)


def resized(picture: Floats, across: float, down: float, kernel: Image.Resampling = Image.Resampling.LANCZOS) -> Floats:
    size = round(picture.shape[1] * across), round(picture.shape[0] * down)
    return np.asarray(Image.fromarray(picture.astype(np.float32)).resize(size, kernel), np.float64)


def in_8_bits(picture: Floats) -> Floats:
    return np.asarray(picture.clip(0, 255).round())


def warped(picture: Floats, shear: float = 0, degrees: float = 0, perspective: float = 0) -> Floats:
    """Moved about its centre, in a frame of the same size. What comes in from outside is black."""
    centre = (np.array(picture.shape) - 1) / 2
    y, x = np.indices(picture.shape) - centre[:, None, None]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    places = np.array([cos * y + sin * x, cos * x - sin * y + shear * y]) / (1 + perspective * x / picture.shape[1])
    return in_8_bits(ndimage.map_coordinates(picture, places + centre[:, None, None], order=1))


def ssim_errors(picture: Floats, coded: Sequence[Floats], local_mean: Change) -> dict[str, list[float]]:
    """Each model's error as a fraction of the true SSIM, for each coded picture."""
    mean = local_mean(picture)
    variance = np.maximum(local_mean(picture**2) - mean**2, 0)
    ks = {name: k_from_variances(variance, 255, beta) for name, beta in MODELS.items()}
    errors: dict[str, list[float]] = {name: [] for name in [*MODELS, "Local MSE"]}
    for other in coded:
        other_mean, squared_error = local_mean(other), (picture - other) ** 2
        other_variance = local_mean(other**2) - other_mean**2
        covariance = local_mean(picture * other) - mean * other_mean
        luminance = (2 * mean * other_mean + C1) / (mean**2 + other_mean**2 + C1)
        truth = np.mean(luminance * (2 * covariance + C2) / (variance + other_variance + C2))
        losses = {name: k * squared_error.mean() for name, k in ks.items()}
        losses["Local MSE"] = np.mean(local_mean(squared_error) / (2 * variance + C2))
        for name, loss in losses.items():
            errors[name].append(abs((1 - loss) / truth - 1))
    return errors


def product_error(picture: Floats, other: Floats) -> float:
    """The same for ladder's own k, from a lattice of 8×8 windows, against FFmpeg's ssim filter."""
    samples = [side.astype(np.uint8) for side in (other, picture)]
    truth = SsimMeter()(*(av.VideoFrame.from_ndarray(side, format="gray") for side in samples))
    return float(abs((1 - frame_k(samples[1]) * np.mean((picture - other) ** 2)) / truth - 1))


def ssim_tables(pictures: Iterable[Floats]) -> None:
    errors: dict[tuple[str, str], list[list[float]]] = {}
    for picture in pictures:
        coded = [jpeg(picture, quality) for quality in QUALITIES]
        for window, local_mean in WINDOWS.items():
            for model, row in ssim_errors(picture, coded, local_mean).items():
                errors.setdefault((window, model), []).append(row)
        errors.setdefault(("FFmpeg's 8×8", "σ, as in ladder"), []).append([product_error(picture, c) for c in coded])
    print_table(
        "Mean error of SSIM in percent, by JPEG quality",
        ["Window", "Model", *map(str, QUALITIES), "Worst picture"],
        [
            [*names, *(f"{100 * error:.2f}" for error in [*np.mean(rows, axis=0), np.max(rows)])]
            for names, rows in errors.items()
        ],
    )


def distances(picture: Floats, other: Floats) -> tuple[float, float, float]:
    """MSIQ_RMSE, MSIQ_W, and MSIQ_RMSE of the normalised invariants."""
    first, second = (
        msiq.invariants(project(side, msiq.powers, white=255), side.shape[1] / side.shape[0])
        for side in (picture, other)
    )
    normalised = msiq.msiq_rmse(msiq.normalised(first), msiq.normalised(second))
    return msiq.msiq_rmse(first, second), msiq.msiq_w(first, second), normalised


def scaling_table(pictures: Sequence[Floats]) -> None:
    rows = []
    for name, kernel in KERNELS.items():
        found = []
        for picture in pictures:
            scaled = (resized(picture, scale, scale, kernel) for scale in SCALES)
            found.append([[distances(picture, form)[0] for form in (one, in_8_bits(one))] for one in scaled])
        for samples, medians in zip(("floating point", "8 bits"), np.median(found, axis=0).T, strict=True):
            rows.append([name, samples, *(f"{value:.1e}" for value in medians)])
    print_table("Median MSIQ_RMSE under uniform scaling", ["Kernel", "Samples", *(f"× {s}" for s in SCALES)], rows)


def response_table(pictures: Sequence[Floats]) -> None:
    changes: dict[str, Change] = {f"JPEG {quality}": partial(jpeg, quality=quality) for quality in (30, 10)}
    changes |= {f"Stretch {x:.0%}": partial(resized, across=1 + x, down=1) for x in (0.02, 0.1)}
    changes |= {f"Shear {x:.0%}": partial(warped, shear=x) for x in (0.02, 0.15)}
    changes |= {f"Rotation {x}°": partial(warped, degrees=x) for x in (1, 5)}
    changes |= {f"Perspective {x:.0%}": partial(warped, perspective=x) for x in (0.02, 0.1)}
    dark = [in_8_bits(picture * 0.15) for picture in pictures]
    medians = {
        name: [np.median([distances(one, change(one)) for one in group], axis=0) for group in (pictures, dark)]
        for name, change in changes.items()
    }
    baseline = medians["JPEG 30"][0][0]
    print_table(
        "Median response of MSIQ; dark is 15% of the brightness",
        ["Change", "Times JPEG 30", "MSIQ_RMSE", "MSIQ_W", "Normalised", "MSIQ_RMSE, dark", "Normalised, dark"],
        [
            [name, f"{bright[0] / baseline:.0f}", *(f"{value:.1e}" for value in [*bright, dim[0], dim[2]])]
            for name, (bright, dim) in medians.items()
        ],
    )


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"{title}:\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds PNG, TIFF or BMP images")
    folder = parser.parse_args().folder
    paths = [path for path in sorted(folder.glob("*")) if path.suffix.lower() in (".png", ".tif", ".tiff", ".bmp")]
    if not paths:
        parser.error(f"{folder}: no PNG, TIFF or BMP image there")
    try:
        pictures = [np.asarray(Image.open(path).convert("L"), np.float64) for path in paths]
    except OSError as error:
        parser.error(str(error))
    ssim_tables(pictures)
    scaling_table(pictures)
    response_table(pictures)


if __name__ == "__main__":
    main()
