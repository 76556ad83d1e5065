"""Network III: from two descriptions to an answer, or to a rotation of the movable view."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vrbehavior.stimuli.shapes import LETTERS, N_STEPS

CHOICES = ("same", "mirror", "+90°", "180°", "-90°")
SAME, MIRROR = 0, 1
TURN_DEG = torch.tensor([0.0, 0.0, 90.0, 180.0, -90.0])


class DecisionNetwork(nn.Module):
    """A multi-layer perceptron with one output for each of ``CHOICES``, or for the two answers."""

    def __init__(
        self, hidden_widths: Sequence[int], *, softmax: bool = True, acts: bool = True
    ) -> None:
        super().__init__()
        self.softmax, self.acts = softmax, acts
        widths = (2 * N_STEPS * len(LETTERS), *hidden_widths)
        self.layers = nn.Sequential()
        for n_in, n_out in itertools.pairwise(widths):
            self.layers += nn.Sequential(
                nn.Linear(n_in, n_out, bias=False), nn.BatchNorm1d(n_out), nn.ReLU()
            )
        self.layers.append(nn.Linear(widths[-1], len(CHOICES) if acts else MIRROR + 1))

    def forward(self, target_logits: Tensor, movable_logits: Tensor) -> Tensor:
        """Two descriptions (trial, 9, 6) to logits (trial, 5)."""
        letters = torch.cat([target_logits, movable_logits], dim=1)
        letters = letters.softmax(dim=-1) if self.softmax else letters
        logits: Tensor = self.layers(letters.flatten(1))
        return logits
