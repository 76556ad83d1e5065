"""Network I as Dupont et al. 2020 built it: residual stacks around a latent of 32 x 32 x 32."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from vrbehavior.modeling.neural.layers import CONVOLUTION, full_precision, sent
from vrbehavior.modeling.neural.recipe import PaperRendererRecipe
from vrbehavior.stimuli import camera

SIDE = 32
# 1 is a residual block, 2 halves the resolution, and -2 doubles it.
STRIDES_2D = (1, 1, 2, 1, 2, 1, 2, 1, -2, 1, 1)
STRIDES_3D = (1, 1, 2, 1, 1, -2, 1, 1)

_TRANSPOSED = {2: nn.ConvTranspose2d, 3: nn.ConvTranspose3d}
_ROWS_DOWN = np.diag([1.0, -1.0, 1.0])


def _activation(width: int) -> list[nn.Module]:
    return [nn.GroupNorm(math.gcd(width, 8), width), nn.LeakyReLU(0.2, inplace=True)]


class _Residual(nn.Sequential):
    def __init__(self, width: int, n_axes: int) -> None:
        super().__init__()
        for kernel in (1, 3, 1):
            layer = CONVOLUTION[n_axes](width, width, kernel, padding=kernel // 2, bias=False)
            self.extend([*_activation(width), layer])

    def forward(self, input: Tensor) -> Tensor:
        return input + nn.Sequential.forward(self, input)  # type: ignore[no-any-return,no-untyped-call]


def _stack(n_in: int, widths: Sequence[int], strides: Sequence[int], n_axes: int) -> nn.Sequential:
    width, *later = widths
    layers = nn.Sequential(CONVOLUTION[n_axes](n_in, width, 1))
    for stride in strides:
        if stride == 1:
            layers.append(_Residual(width, n_axes))
            continue
        resample = (CONVOLUTION if stride > 0 else _TRANSPOSED)[n_axes](width, later[0], 4, 2, 1)
        width, *later = later
        layers.extend([resample, *_activation(width)])
    return layers


def _mirrored_stack(
    n_in: int, widths: Sequence[int], strides: Sequence[int], n_axes: int
) -> nn.Sequential:
    return _stack(n_in, widths[::-1], [s if s == 1 else -s for s in strides[::-1]], n_axes)


def _pointwise(*widths: int) -> nn.Sequential:
    layers = nn.Sequential()
    for n_in, n_out in itertools.pairwise(widths):
        layers.extend([nn.Conv2d(n_in, n_out, 1), *_activation(n_out)])
    return layers[:-2]  # type: ignore[return-value]


def rotated(latent: Tensor, rotation: NDArray[np.float64]) -> Tensor:
    """Latents (view, channel, depth, row, column) after rotations of the camera's frame."""
    back = _ROWS_DOWN @ rotation.swapaxes(1, 2) @ _ROWS_DOWN
    affine = sent(functional.pad(torch.from_numpy(back).float(), (0, 1)), latent.device)
    with full_precision():
        grid = functional.affine_grid(affine, list(latent.shape), align_corners=False)
        return functional.grid_sample(latent.float(), grid, align_corners=False)


def turned(latent: Tensor, turn_deg: Tensor) -> Tensor:
    """Latents after ``turn_deg`` more azimuth."""
    angles_deg = turn_deg.numpy()
    return rotated(latent, camera.orbit(angles_deg)) if angles_deg.any() else latent


class PaperRenderer(nn.Module):
    """The decoder mirrors the encoder. A sphere masks the latent, so no rotation cuts it."""

    VIEWS_AT_ONCE = 8
    sphere: Tensor

    def __init__(self, recipe: PaperRendererRecipe) -> None:
        super().__init__()
        flat, solid = recipe.widths_2d, recipe.widths_3d
        n_lifted = recipe.inverse_projection[-1] // SIDE
        self.encoder = nn.Sequential(
            _stack(3, flat, STRIDES_2D, 2),  # (128, 32, 32)
            _pointwise(flat[-1], *recipe.inverse_projection),  # (1024, 32, 32)
            nn.Unflatten(1, (n_lifted, SIDE)),
            _stack(n_lifted, solid, STRIDES_3D, 3),  # (64, 32, 32, 32)
        )
        self.decoder = nn.Sequential(
            _mirrored_stack(solid[-1], solid, STRIDES_3D, 3),  # (32, 32, 32, 32)
            nn.Flatten(1, 2),
            _pointwise(solid[0] * SIDE, *recipe.projection),  # (256, 32, 32)
            _mirrored_stack(recipe.projection[-1], flat, STRIDES_2D, 2),  # (64, 128, 128)
            nn.Conv2d(flat[0], 3, 1),
        )
        squares = ((torch.arange(SIDE) + 0.5) * 2 / SIDE - 1).square()
        inside = squares[:, None, None] + squares[:, None] + squares <= 1
        self.register_buffer("sphere", inside.float(), persistent=False)

    @staticmethod
    def ink(images: NDArray[np.uint8]) -> Tensor:
        """Grey images as (view, 3, 128, 128), with ink as 1."""
        return (1 - torch.tensor(images, dtype=torch.float32) / 255)[:, None].repeat(1, 3, 1, 1)

    def encode(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """The latent, and the same before its mask."""
        volume = self.encoder(ink)
        return volume * self.sphere, volume

    def imagine(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Logits of the ink (view, 3, 128, 128) that would be seen after ``turn_deg``."""
        parts = torch.split(turned(latent, turn_deg), self.VIEWS_AT_ONCE)
        return torch.cat([self.decoder(part) for part in parts])
