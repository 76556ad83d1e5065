"""The networks' input: one figure, cropped and resized, as maps that depend little on style."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from torch import Tensor

INPUT_PX = 80
MARGIN = 1.08  # the side of the crop, over the longer side of the figure


def resized(square: Image.Image) -> NDArray[np.uint8]:
    """A square crop at the networks' size."""
    return np.asarray(square.resize((INPUT_PX, INPUT_PX), Image.Resampling.HAMMING))


def channels(crops: NDArray[np.uint8], grounds: ArrayLike) -> Tensor:
    """Three maps of each crop (figure, row, column, RGB), given the colour of its ground.

    They are the brightness against the ground, the distance from the ground's colour, and the
    strength of edges. The last two saturate, so that dark faces and faint seams stand out.
    """
    ground = torch.tensor(np.asarray(grounds), dtype=torch.float32)[:, :, None, None]
    contrast = torch.tensor(crops).permute(0, 3, 1, 2).contiguous().float() - ground
    contrast /= contrast.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=16)
    across, down = torch.zeros_like(contrast), torch.zeros_like(contrast)
    torch.sub(contrast[..., 1:], contrast[..., :-1], out=across[..., 1:])
    torch.sub(contrast[..., 1:, :], contrast[..., :-1, :], out=down[..., 1:, :])
    edges = (across.square_() + down.square_()).mean(dim=1).sqrt_()
    distance = contrast.abs().amax(dim=1)
    maps = [contrast.mean(dim=1), distance / (distance + 0.15), edges / (edges + 0.12)]
    return torch.stack(maps, dim=-1).permute(0, 3, 1, 2)


def squared(figure: Image.Image, ground: ArrayLike) -> tuple[Image.Image, tuple[int, int, int]]:
    """A figure in the middle of a square of its ground, and that square's left, top and side."""
    side_px = round(max(figure.size) * MARGIN)
    left, top = (figure.width - side_px) // 2, (figure.height - side_px) // 2
    square = Image.new("RGB", (side_px, side_px), tuple(np.asarray(ground, int).tolist()))
    square.paste(figure, (-left, -top))
    return square, (left, top, side_px)
