"""Network II, the vision symbolic model: a turned 3D latent to the nine steps of a description."""

from collections.abc import Iterable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from vrbehavior.modeling.neural.compact.networks.latent import SIDE, UPRIGHT, turn
from vrbehavior.modeling.neural.layers import convolution
from vrbehavior.modeling.neural.recipe import SymbolicRecipe
from vrbehavior.stimuli.shapes import LETTERS, N_STEPS

START = len(LETTERS)
_N_TOKENS = (SIDE // 4) ** 3

KeysValues = tuple[Tensor, Tensor]


def to_tokens(descriptions: Iterable[str]) -> Tensor:
    """Descriptions as indices (description, 9) into the six letters."""
    return torch.tensor([[LETTERS.index(letter) for letter in steps] for steps in descriptions])


def to_descriptions(logits: Tensor) -> list[str]:
    """The most likely letters of logits (description, 9, 6)."""
    return ["".join(LETTERS[token] for token in row) for row in logits.argmax(dim=-1).tolist()]


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )

    def _by_head(self, tokens: Tensor) -> Tensor:
        return tokens.view(*tokens.shape[:2], self.heads, -1).transpose(1, 2)

    def offer(self, source: Tensor) -> KeysValues:
        return self._by_head(self.key(source)), self._by_head(self.value(source))

    def forward(self, tokens: Tensor, offered: KeysValues, *, causal: bool = False) -> Tensor:
        queries = self._by_head(self.query(tokens))
        mixed = functional.scaled_dot_product_attention(queries, *offered, is_causal=causal)
        result: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return result


class _Layer(nn.Module):
    """A pre-norm transformer layer. In the decoder it is causal, and also looks at the latent."""

    def __init__(self, width: int, heads: int, *, in_decoder: bool) -> None:
        super().__init__()
        self.own_norm, self.own = nn.LayerNorm(width), _Attention(width, heads)
        if in_decoder:
            self.cross_norm, self.cross = nn.LayerNorm(width), _Attention(width, heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, width),
        )

    def forward(self, tokens: Tensor, memory: KeysValues | None = None) -> Tensor:
        normed = self.own_norm(tokens)
        tokens = tokens + self.own(normed, self.own.offer(normed), causal=memory is not None)
        if memory is not None:
            tokens = tokens + self.cross(self.cross_norm(tokens), memory)
        result: Tensor = tokens + self.feed_forward(tokens)
        return result


class Describer(nn.Module):
    """Writes a description step by step. Each architecture has its own encoder and decoder."""

    def _encode(self, latent: Tensor, turn_deg: Tensor) -> Any:
        raise NotImplementedError

    def _decode(self, memories: Any, earlier_steps: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, latent: Tensor, turn_deg: Tensor, true_steps: Tensor) -> Tensor:
        """Logits (view, 9, 6) of each step, given the true steps before it. For training."""
        return self._decode(self._encode(latent, turn_deg), true_steps[:, :-1])

    def read(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """Logits (view, 9, 6) of each step, given the model's own choices before it."""
        memories = self._encode(latent, turn_deg)
        logits = self._decode(memories, latent.new_empty(len(latent), 0, dtype=torch.long))
        while logits.shape[1] < N_STEPS:
            logits = self._decode(memories, logits.argmax(dim=-1))
        return logits


class VisionSymbolicModel(Describer):
    """A transformer encoder over patches of the latent, and an autoregressive decoder."""

    def __init__(self, recipe: SymbolicRecipe, latent_channels: int) -> None:
        super().__init__()
        width = recipe.heads * recipe.head_width
        first, second = recipe.stem_widths
        self.stem = nn.Sequential(
            convolution(latent_channels, first, kernel=4, stride=2, n_axes=3),  # 8 x 8 x 8
            convolution(first, second, kernel=3, stride=1, n_axes=3),
            convolution(second, width, kernel=2, stride=2, n_axes=3),  # 4 x 4 x 4
        )
        self.patch_place = nn.Parameter(0.3 * torch.randn(1, _N_TOKENS, width))
        self.encoder = nn.Sequential(
            *(_Layer(width, recipe.heads, in_decoder=False) for _ in range(recipe.encoder_layers)),
            nn.LayerNorm(width),
        )
        self.letter = nn.Embedding(len(LETTERS) + 1, width)
        self.step_place = nn.Parameter(torch.randn(1, N_STEPS, width))
        self.decoder = nn.ModuleList(
            _Layer(width, recipe.heads, in_decoder=True) for _ in range(recipe.decoder_layers)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(LETTERS)))
        self.stem.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def patches(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """The patch embedding (view, 64, width) of the turned latent."""
        upright = turn(latent, turn_deg, UPRIGHT).contiguous(memory_format=torch.channels_last_3d)
        patches: Tensor = self.stem(upright).flatten(2).mT
        return patches

    def tokens(self, latent: Tensor, turn_deg: Tensor) -> Tensor:
        """The encoder's output (view, 64, width)."""
        tokens: Tensor = self.encoder(self.patches(latent, turn_deg) + self.patch_place)
        return tokens

    def _encode(self, latent: Tensor, turn_deg: Tensor) -> list[KeysValues]:
        memory = self.tokens(latent, turn_deg)
        return [cast("_Layer", layer).cross.offer(memory) for layer in self.decoder]

    def _decode(self, memories: list[KeysValues], earlier_steps: Tensor) -> Tensor:
        tokens = self.letter(functional.pad(earlier_steps, (1, 0), value=START))
        tokens = tokens + self.step_place[:, : tokens.shape[1]]
        for layer, memory in zip(self.decoder, memories, strict=True):
            tokens = layer(tokens, memory)
        logits: Tensor = self.head(tokens)
        return logits
