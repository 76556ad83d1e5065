"""A random generator that remembers its draws, since a fit makes the same ones on every run."""

from collections.abc import Callable
from typing import Any

import numpy as np

_MOST_REMEMBERED = 100  # draws


class Replay(np.random.Generator):
    """Gives exactly the numbers of ``default_rng(seed)``, and gives them quickly after a rewind.

    Drawing them anew would be about a third of the cost of a fit.
    """

    def __init__(self, seed: list[int]) -> None:
        super().__init__(np.random.PCG64(seed))
        self._seed, self._draws = seed, dict[object, tuple[Any, Any]]()

    def rewound(self) -> "Replay":
        """Return a generator at the seed's first number, which shares this one's memory."""
        fresh = Replay(self._seed)
        fresh._draws = self._draws
        return fresh

    def _replayed(self, draw: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if options or len(arguments) != 1 or not isinstance(arguments[0], int):
            return draw(*arguments, **options)
        state = self.bit_generator.state
        place = state["state"]["state"], state["has_uint32"], state["uinteger"]
        call = draw.__name__, arguments, place
        if call not in self._draws:
            if len(self._draws) == _MOST_REMEMBERED:
                return draw(*arguments)
            self._draws[call] = draw(*arguments), self.bit_generator.state
        numbers, self.bit_generator.state = self._draws[call]
        return numbers.copy()

    def random(self, *arguments: Any, **options: Any) -> Any:
        """Draw uniform numbers."""
        return self._replayed(super().random, *arguments, **options)

    def standard_normal(self, *arguments: Any, **options: Any) -> Any:
        """Draw normal deviates."""
        return self._replayed(super().standard_normal, *arguments, **options)
