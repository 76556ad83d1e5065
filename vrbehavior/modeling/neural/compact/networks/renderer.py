"""Network I, the equivariant renderer: image to 3D latent, and a turned latent back to an image."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vrbehavior.modeling.neural.compact.networks.latent import ALONG_RAYS, SIDE, turn
from vrbehavior.modeling.neural.layers import convolution
from vrbehavior.modeling.neural.recipe import RendererRecipe
from vrbehavior.stimuli.camera import CROP_PX, IMAGE_PX

INK_PX = 64
_MOSTLY_EMPTY_LOGIT = -3.0


def _crop_and_shrink() -> Tensor:
    """A matrix (INK_PX, IMAGE_PX) that averages image pixels by their overlap with each new one."""
    edges = torch.linspace(-CROP_PX / 2, CROP_PX / 2, INK_PX + 1)[:, None] + IMAGE_PX / 2
    share_before = (edges - torch.arange(IMAGE_PX)).clamp(0, 1)
    return share_before.diff(dim=0) * INK_PX / CROP_PX


_SHRINK = _crop_and_shrink()


def to_ink(images: NDArray[np.uint8]) -> Tensor:
    """Grey images (view, 128, 128) as the networks see them: (view, 1, 64, 64), with ink as 1."""
    ink = 1 - torch.tensor(images, dtype=torch.float32) / 255
    return (_SHRINK @ ink @ _SHRINK.T)[:, None]


class _UNet(nn.Module):
    """Keeps the size 16 x 16, and lets each place see the whole picture."""

    def __init__(self, widths: tuple[int, int, int]) -> None:
        super().__init__()
        fine, middle, coarse = widths
        # Perspective depends on the place in the image, which convolutions cannot tell.
        self.place = nn.Parameter(torch.zeros(fine, SIDE, SIDE))
        self.to_middle = convolution(fine, middle, stride=2)
        self.through_coarse = nn.Sequential(
            convolution(middle, coarse, stride=2),
            convolution(coarse, coarse),
            convolution(coarse, 4 * middle, kernel=1),
            nn.PixelShuffle(2),
        )
        self.from_middle = nn.Sequential(
            convolution(middle, middle),
            convolution(middle, 4 * fine, kernel=1),
            nn.PixelShuffle(2),
        )
        self.mix = convolution(fine, fine)

    def forward(self, fine: Tensor) -> Tensor:
        fine = fine + self.place
        middle = self.to_middle(fine)
        middle = middle + self.through_coarse(middle)
        fine = fine + self.from_middle(middle)
        mixed: Tensor = fine + self.mix(fine)
        return mixed


class EquivariantRenderer(nn.Module):
    """After Dupont et al. 2020. Channel 0 of the latent says how full a voxel is."""

    VIEWS_AT_ONCE = 64

    def __init__(self, recipe: RendererRecipe) -> None:
        super().__init__()
        encoder_width, decoder_width = recipe.encoder_widths[0], recipe.decoder_widths[0]
        ray_width = recipe.latent_channels * SIDE
        self.encoder = nn.Sequential(
            convolution(1, 24, kernel=4, stride=2),  # (24, 32, 32)
            convolution(24, encoder_width, kernel=4, stride=2),  # (width, 16, 16)
            _UNet(recipe.encoder_widths),
            convolution(encoder_width, 2 * encoder_width, kernel=1),
            nn.Conv2d(2 * encoder_width, ray_width, 1),  # (channel x depth, 16, 16)
        )
        self.decoder = nn.Sequential(
            convolution(ray_width, decoder_width, kernel=1),
            convolution(decoder_width, decoder_width),
            _UNet(recipe.decoder_widths),
            convolution(decoder_width, 2 * decoder_width, kernel=1),
            nn.Conv2d(2 * decoder_width, (INK_PX // SIDE) ** 2, 1),
            nn.PixelShuffle(INK_PX // SIDE),  # (1, 64, 64)
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    ink = staticmethod(to_ink)

    def encode(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """The latent (view, channel, 16, 16, 16), and the logits of its channel 0."""
        volume = self.encoder(ink).contiguous().view(len(ink), -1, SIDE, SIDE, SIDE)
        occupancy_logits = volume[:, :1] + _MOSTLY_EMPTY_LOGIT
        occupancy = occupancy_logits.sigmoid()
        return torch.cat([occupancy, occupancy * volume[:, 1:]], dim=1), occupancy_logits[:, 0]

    def imagine(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Logits of the ink (view, 1, 64, 64) that would be seen after ``turn_deg``."""
        rays = turn(latent, turn_deg, ALONG_RAYS).flatten(1, 2)
        logits: Tensor = self.decoder(rays.contiguous(memory_format=torch.channels_last))
        return logits + _MOSTLY_EMPTY_LOGIT
