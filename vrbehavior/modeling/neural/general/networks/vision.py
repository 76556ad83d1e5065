"""Networks I and II of the general agent: from a figure to arms in 3D, and on to a description.

Network I encodes the figure's patches, traces the chain through them from end to end by pointing
at one corner after another (Vinyals et al. 2015), and lifts the arms between them into 3D. It
follows several traces at once, so a view that is ambiguous can have several readings.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vrbehavior.modeling.neural.general.networks.retina import INPUT_PX
from vrbehavior.modeling.neural.layers import convolution, sent
from vrbehavior.modeling.neural.recipe import VisionRecipe
from vrbehavior.stimuli import chains

GRID = INPUT_PX // 8
N_ARMS, N_CORNERS = 4, 5
OTHER_THINGS_SHARE = 1 / 16  # of the pictures in training
N_LOCAL_FACTS = 4 * 4 + 6 + 2 + 2

_AXIS = (torch.arange(GRID) + 0.5) / GRID * 2 - 1
PATCH_CENTRES = torch.cartesian_prod(_AXIS, _AXIS).flip(1)  # x and y, from -1 to 1 across the crop
_PHASES = (PATCH_CENTRES[:, :, None] * torch.tensor([1.5, 3, 6, 12])).flatten(1)
_POSITIONS = torch.cat([PATCH_CENTRES * 2, _PHASES.sin(), _PHASES.cos()], dim=1)
_N_OFFSET_TERMS = 8
_POINTER_WIDTH = 64


@dataclass(frozen=True)
class Patches:
    """The patches (figure, patch) that hold the most edges."""

    index: Tensor  # in the grid
    centres: Tensor
    features: Tensor


@dataclass(frozen=True)
class Percept:
    """The 3D representation: some readings (figure, reading) of each figure's chain."""

    directions: Tensor  # (arm, xyz), with z toward the viewer
    corners: Tensor  # (corner, xy), where the ends and elbows lie in the crop
    features: Tensor  # (arm, feature): what else is known of it, such as its length


def _at(values: Tensor, trace: Tensor) -> Tensor:
    """Values (figure, patch, ...) of the patches in traces (figure, reading, corner)."""
    return values[torch.arange(len(values), device=values.device)[:, None, None], trace]


def _offset_terms(offset: Tensor) -> Tensor:
    """An offset in the picture, with its length and its direction."""
    length = offset.norm(dim=-1, keepdim=True)
    x, y = (offset / (length + 1e-6)).split(1, dim=-1)
    terms = [2 * offset, 2 * length, (-5 * length).exp(), x, y, x * x - y * y, 2 * x * y]
    return torch.cat(terms, dim=-1)


class _Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.merge = nn.Linear(width, width, bias=False)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        query, key, value = self.attend(x).unflatten(-1, (3, self.heads, -1)).unbind(2)
        heard = functional.scaled_dot_product_attention(
            query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias
        )
        x = x + self.merge(heard.transpose(1, 2).flatten(2))
        return x + self.feed_forward(x)  # type: ignore[no-any-return]


class Encoder(nn.Module):
    """Convolutions, then attention among the patches. Some heads prefer those nearby."""

    def __init__(self, recipe: VisionRecipe) -> None:
        super().__init__()
        (first, second), width = recipe.stem_widths, recipe.heads * recipe.head_width
        self.n_patches, self.heads = recipe.patches, recipe.heads
        self.stem = nn.Sequential(
            convolution(3, first, 4, 2),
            convolution(first, second, 3, 2),
            convolution(second, second, 3, 1),
            nn.Conv2d(second, width, 4, 2, padding=1),
        )
        self.place = nn.Linear(_POSITIONS.shape[1], width)
        self.blocks = nn.ModuleList(_Block(width, recipe.heads) for _ in range(recipe.layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, maps: Tensor) -> Patches:
        """Encode figures, as ``retina.channels`` gives them."""
        busy = functional.avg_pool2d(maps[:, 2:] + 0.1 * maps[:, 1:2], 8).flatten(1)
        index = busy.topk(self.n_patches).indices
        centres = sent(PATCH_CENTRES, maps.device)[index]
        slopes = -8 * torch.linspace(0, 1, self.heads, device=maps.device)[:, None, None] ** 2
        bias = (centres[:, :, None] - centres[:, None]).norm(dim=-1)[:, None] * slopes
        grid = self.stem(maps).flatten(2).mT + self.place(sent(_POSITIONS, maps.device))
        features = grid.take_along_dim(index[..., None], dim=1)
        for block in self.blocks:
            features = block(features, bias)
        return Patches(index, centres, self.norm(features))


class Tracer(nn.Module):
    """Points at the patch of each corner in turn, given those before it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(width, 1)
        self.memory = nn.GRUCell(width + _N_OFFSET_TERMS, _POINTER_WIDTH * 2)
        self.query = nn.Linear(_POINTER_WIDTH * 2, _POINTER_WIDTH * 2)
        self.key = nn.Linear(width, _POINTER_WIDTH)
        self.offset = nn.Linear(_N_OFFSET_TERMS, _POINTER_WIDTH)

    def _next(
        self, patches: Patches, keys: Tensor, trace: Tensor, state: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Log probabilities (figure, reading, patch) of the next corner, and the new state."""
        centres = _at(patches.centres, trace[..., -2:])
        step = _offset_terms(centres[:, :, -1] - centres[:, :, 0])
        inputs = torch.cat([_at(patches.features, trace[..., -1:])[:, :, 0], step], dim=-1)
        state = self.memory(inputs.flatten(0, 1), None if state is None else state.flatten(0, 1))
        state = state.unflatten(0, trace.shape[:2])
        shift, weights = self.query(state)[:, :, None].chunk(2, dim=-1)
        offsets = self.offset(_offset_terms(patches.centres[:, None] - centres[:, :, -1:]))
        logits = (offsets.add_(keys[:, None]).add_(shift).relu_() @ weights.mT)[..., 0]
        return logits.float().log_softmax(dim=-1), state

    def _start(self, patches: Patches) -> Tensor:
        return self.first(patches.features).float().mT.log_softmax(dim=-1)  # type: ignore[no-any-return]

    def forward(self, patches: Patches, trace: Tensor) -> Tensor:
        """The log probability (figure, reading) of given traces."""
        total = self._start(patches)[:, 0].gather(1, trace[..., 0])
        keys, state = self.key(patches.features), None
        for corner in range(1, N_CORNERS):
            chances, state = self._next(patches, keys, trace[..., :corner], state)
            total = total + chances.gather(2, trace[..., corner, None])[..., 0]
        return total

    def search(self, patches: Patches, n_traces: int) -> tuple[Tensor, Tensor]:
        """The likeliest traces (figure, reading, corner) by beam search, and their log chances."""
        n_patches = patches.index.shape[1]
        total, first = self._start(patches)[:, 0].topk(min(n_traces, n_patches))
        trace, keys, state = first[..., None], self.key(patches.features), None
        for _ in range(1, N_CORNERS):
            chances, state = self._next(patches, keys, trace, state)
            total, best = (total[..., None] + chances).flatten(1).topk(total.shape[1])
            parent, corner = best[..., None] // n_patches, best[..., None] % n_patches
            trace = torch.cat([trace.take_along_dim(parent, 1), corner], dim=-1)
            state = state.take_along_dim(parent, 1)
        return trace, total


class Lifter(nn.Module):
    """Gives each arm of a trace its direction in 3D, from the patches along it."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.gather = nn.Linear(3 * width, width)
        self.offset = nn.Linear(_N_OFFSET_TERMS, width)
        self.order = nn.Parameter(0.2 * torch.randn(N_ARMS, width))
        self.blocks = nn.Sequential(_Block(width, heads), _Block(width, heads), nn.LayerNorm(width))
        self.arms = nn.Linear(width, 3 + 2 * 2)

    def forward(self, patches: Patches, trace: Tensor) -> Percept:
        """Lift traces (figure, reading, corner)."""
        centres, at_corners = _at(patches.centres, trace), _at(patches.features, trace)
        starts, steps = centres[:, :, :-1, None], centres.diff(dim=2)[..., None, :]
        offsets = patches.centres[:, None, None] - starts
        share = (offsets * steps).sum(-1, True) / (steps.square().sum(-1, True) + 1e-6)
        aside = (offsets - share.clamp(0.15, 0.85) * steps).square().sum(dim=-1)
        nearness = (-aside / (2 * 0.13**2)).softmax(dim=-1).flatten(1, 2)
        along = torch.unflatten(nearness @ patches.features, 1, (-1, N_ARMS))
        arms = self.gather(torch.cat([at_corners[:, :, :-1], along, at_corners[:, :, 1:]], dim=-1))
        arms = arms + self.offset(_offset_terms(steps[..., 0, :])) + self.order
        features = self.blocks(arms.flatten(0, 1)).unflatten(0, trace.shape[:2])
        directions, start, end = self.arms(features).float().split([3, 2, 2], dim=-1)
        corners = centres + 0.1 * torch.cat([start, end[:, :, -1:]], dim=2)
        return Percept(directions, corners, features)


class Describer(nn.Module):
    """Network II: counts each arm's cubes, and says which way the end arms point."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.count = nn.Linear(width, chains.LONGEST_ARM)
        self.read = nn.Sequential(
            nn.Linear(N_ARMS * width + 4, 64), nn.GELU(), nn.Linear(64, len(chains.TWISTS) + 2)
        )

    def forward(self, percept: Percept) -> tuple[Tensor, Tensor]:
        """Log probabilities of each reading's twist, and of its lengths (arm, steps - 1)."""
        first, right, up, last = percept.directions.unbind(dim=2)
        front = torch.linalg.cross(right, up)
        pairs = [(first, up), (first, front), (last, right), (last, front)]
        cosines = torch.stack([(arm * axis).sum(dim=-1) for arm, axis in pairs], dim=-1).tanh()
        outputs = self.read(torch.cat([percept.features.flatten(2), cosines], dim=-1)).float()
        sureness, twist = outputs.tensor_split([2], dim=-1)
        # The cosines with each of chains.FIRST_WAYS, and with each of chains.LAST_WAYS.
        ways = torch.stack([cosines, -cosines], dim=-1).reshape(*cosines.shape[:2], 2, 4)
        ways = ways * 3 * functional.softplus(sureness)[..., None]
        twist = twist + (ways[:, :, 0, :, None] + ways[:, :, 1, None, :]).flatten(2)
        return twist.log_softmax(dim=-1), self.count(percept.features).float().log_softmax(dim=-1)


class VisionNetwork(nn.Module):
    """Networks I and II, which train together."""

    def __init__(self, recipe: VisionRecipe) -> None:
        super().__init__()
        width = recipe.heads * recipe.head_width
        self.encoder, self.tracer = Encoder(recipe), Tracer(width)
        self.lifter, self.describer = Lifter(width, recipe.heads), Describer(width)
        self.familiar = nn.Linear(width, 1)
        self.local_facts = nn.Linear(width, N_LOCAL_FACTS)  # for training only
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def familiar_logit(self, patches: Patches) -> Tensor:
        """The log odds that each picture is of a chain of cubes."""
        return self.familiar(patches.features.mean(dim=1))[:, 0].float()  # type: ignore[no-any-return]
