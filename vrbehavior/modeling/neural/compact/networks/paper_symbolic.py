"""Network II as the paper's Appendix C.1 has it: a ViT encoder and a transformer decoder."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from vrbehavior.modeling.neural.compact.networks.paper_renderer import SIDE, turned
from vrbehavior.modeling.neural.compact.networks.symbolic import START, Describer
from vrbehavior.modeling.neural.recipe import PaperSymbolicRecipe
from vrbehavior.stimuli.shapes import LETTERS, N_STEPS

PATCH = 8


class PaperSymbolicModel(Describer):
    """Network II. Parts whose names begin with "decoder" take the decoder's learning rate."""

    def __init__(self, recipe: PaperSymbolicRecipe, latent_channels: int) -> None:
        super().__init__()
        heads, width = recipe.heads, recipe.heads * recipe.head_width
        groups = math.gcd(latent_channels, width)  # one for each input channel, at the paper's size
        self.patch = nn.Conv3d(latent_channels, width, PATCH, PATCH, groups=groups)
        self.class_token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.patch_place = nn.Parameter(0.02 * torch.randn(1, 1 + (SIDE // PATCH) ** 3, width))
        sizes = (width, heads, recipe.encoder_feed_forward, recipe.dropout)
        layers = (
            nn.TransformerEncoderLayer(*sizes, "gelu", batch_first=True, norm_first=True)
            for _ in range(recipe.encoder_layers)
        )
        self.encoder = nn.Sequential(*layers, nn.LayerNorm(width))
        self.decoder_letter = nn.Embedding(len(LETTERS) + 1, width)
        self.decoder_place = nn.Parameter(torch.randn(1, N_STEPS, width))
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(
                width, heads, recipe.decoder_feed_forward, recipe.dropout, batch_first=True
            )
            for _ in range(recipe.decoder_layers)
        )
        self.decoder_head = nn.Linear(width, len(LETTERS))

    def _encode(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        patches = self.patch(turned(latent, turn_deg)).flatten(2).mT  # (view, 64, 384)
        tokens = torch.cat([self.class_token.expand(len(latent), -1, -1), patches], dim=1)
        memory: Tensor = self.encoder(tokens + self.patch_place)  # (view, 65, 384)
        return memory

    def _decode(self, memories: Tensor, earlier_steps: Tensor) -> Tensor:
        tokens = self.decoder_letter(functional.pad(earlier_steps, (1, 0), value=START))
        n_steps = tokens.shape[1]
        tokens = tokens + self.decoder_place[:, :n_steps]
        future = nn.Transformer.generate_square_subsequent_mask(n_steps, tokens.device)
        for layer in self.decoder:
            tokens = layer(tokens, memories, tgt_mask=future, tgt_is_causal=True)
        logits: Tensor = self.decoder_head(tokens)
        return logits
