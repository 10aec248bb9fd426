from collections.abc import Callable

import numpy as np

from .._rules import Rules
from .._targets import Targets
from .._threads import Team
from .table import Table

class State:
    def __init__(
        self,
        table: Table,
        targets: Targets,
        rules: Rules,
        team: Team | None = ...,
        refine: Callable[[int, np.ndarray], np.ndarray] | None = ...,
        sibling: State | None = ...,
    ) -> None: ...
