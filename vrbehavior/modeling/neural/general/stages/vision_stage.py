"""The general agent's first stage: see each arm's direction and length in random figures."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vrbehavior.modeling.neural.general.networks import retina, vision
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.general.networks.vision import GRID, PATCH_CENTRES, Patches
from vrbehavior.modeling.neural.general.stages import examples
from vrbehavior.modeling.neural.recipe import VisionRecipe
from vrbehavior.modeling.neural.training.stage import Batch
from vrbehavior.stimuli import chains
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.styles import random_style

_WEIGHTS = {
    "trace_nats": 0.5,
    "arm_error": 6.0,
    "corner_error": 10.0,
    "twist_nats": 1.0,
    "length_nats": 0.5,
    "local_error": 20.0,
    "familiar_nats": 3.0,
}
_UPPER = np.triu_indices(3)


def _local_facts(example: examples.Example, lengths: np.ndarray) -> np.ndarray:
    """What is true at each patch: its surface, and the axis, length and corners of its arm."""
    steps = (example.cubes[1:] + example.cubes[:-1]) / 2
    corners, centres = example.cubes[np.cumsum([0, *lengths])], PATCH_CENTRES.numpy()[:, None]
    arm = np.repeat(range(len(lengths)), lengths)[((centres - steps) ** 2).sum(-1).argmin(axis=1)]
    axes = (example.directions[:, :, None] * example.directions[:, None])[:, *_UPPER]
    to_corners = corners - centres
    nearest = (to_corners**2).sum(axis=-1).argmin(axis=1)
    surface = example.surface.reshape(GRID, 2, GRID, 8).swapaxes(1, 2).reshape(GRID**2, -1)
    facts = [surface, 2.5 * axes[arm], 4 * to_corners[range(GRID**2), nearest]]
    return np.column_stack([*facts, lengths[arm] / 2 - 1, nearest % 4 == 0]).astype(np.float32)


def _truths(example: examples.Example, chain: int) -> tuple[np.ndarray, ...]:
    """The chain as it is read forwards and backwards, and the facts at each patch."""
    catalogue = chains.catalogue()
    ways = [chain, catalogue.backwards[chain]]
    corners = example.cubes[np.cumsum([0, *catalogue.lengths[chain]])]
    return (
        np.array([example.directions, -example.directions[::-1]], np.float32),
        np.array([corners, corners[::-1]], np.float32),
        catalogue.twist[ways],
        catalogue.lengths[ways] - 1,
        _local_facts(example, catalogue.lengths[chain]),
    )


def _draw(split: str, size: int, rng: np.random.Generator) -> Batch:
    """Figures with their truths, followed by a few other things."""
    n_others = max(1, round(size * vision.OTHER_THINGS_SHARE))
    shares, views, truths = chains.shares(split), [], []
    for chain in rng.choice(len(shares), size - n_others, p=shares):
        pose, centre = examples.random_pose(rng, rng.random() < 0.5), examples.random_centre(rng)
        scene = Scene(chains.catalogue().spellings[chain], pose, centre)
        example = examples.figure(scene, random_style(rng), rng)
        views.append((example.crop, example.ground))
        truths.append(_truths(example, chain))
    views += [examples.other_thing(rng) for _ in range(n_others)]
    crops, grounds = map(np.array, zip(*views, strict=True))
    columns = (torch.from_numpy(np.array(column)) for column in zip(*truths, strict=True))
    return retina.channels(crops, grounds), *columns


class VisionStage:
    """Trains networks I and II together, on fresh figures."""

    def __init__(self, networks: GeneralNetworks, recipe: VisionRecipe) -> None:
        self.networks, self.recipe = networks, recipe
        self.draw = partial(_draw, "train", recipe.batch_size)

    def _terms(self, batch: Batch) -> dict[str, Tensor]:
        """The arms are lifted along the true trace, so that they need not wait for the tracer."""
        maps, directions, corners, twist, lengths, facts = batch
        n, network = len(twist), self.networks.vision
        every = network.encoder(maps)
        patches = Patches(every.index[:n], every.centres[:n], every.features[:n])
        apart = corners[..., None, :] - patches.centres[:, None, None]
        trace = apart.square().sum(dim=-1).argmin(dim=-1)
        percept = network.lifter(patches, trace)
        of_twists, of_lengths = network.describer(percept)
        facts = facts.take_along_dim(patches.index[..., None], dim=1)
        local_errors = (network.local_facts(patches.features) - facts.nan_to_num()).abs()
        is_figure = (torch.arange(len(maps), device=maps.device) < n).float()
        familiar = network.familiar_logit(every)
        return {
            "trace_nats": -network.tracer(patches, trace).mean(),
            "arm_error": (percept.directions - directions).norm(dim=-1).mean(),
            "corner_error": (percept.corners - corners).norm(dim=-1).mean(),
            "twist_nats": -of_twists.gather(2, twist[..., None]).mean(),
            "length_nats": -of_lengths.gather(3, lengths[..., None]).sum(dim=2).mean(),
            "local_error": (local_errors * facts.isfinite()).mean(),
            "familiar_nats": binary_cross_entropy_with_logits(familiar, is_figure),
        }

    def loss(self, batch: Batch) -> Tensor:
        """The weighted sum of all terms."""
        return torch.stack([_WEIGHTS[name] * x for name, x in self._terms(batch).items()]).sum()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """The terms of the loss, on validation objects."""
        batch = _draw("validation", self.recipe.validation_size, np.random.default_rng(0))
        terms = self._terms(tuple(part.to(self.networks.device) for part in batch))
        return {name: float(value) for name, value in terms.items()}
