"""How objects of the lower layers show in a notebook. The package's root says who draws them."""

from collections.abc import Callable
from typing import Any

renderers: dict[str, Callable[[Any], str]] = {}
