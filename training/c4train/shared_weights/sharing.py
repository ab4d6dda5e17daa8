"""How the policies of one run find their common layer."""

from collections.abc import Callable
from typing import Any, Self

WIDTH = 64
OBSERVATION_SIZE, ACTIONS = 4, 2


class SharedLayer:
    """Travels in the models' config. Copies of that config share it; a pickle starts empty.

    So each process of a run has one layer, and each checkpoint that is loaded gets its own. With a
    module global, loading a saved policy would overwrite the layer of a live one.
    """

    def __init__(self) -> None:
        self._layer: Any = None

    def get(self, create: Callable[[], Any]) -> Any:
        if self._layer is None:
            self._layer = create()
        return self._layer

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()
