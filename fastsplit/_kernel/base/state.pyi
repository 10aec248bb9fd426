from collections.abc import Callable

import numpy as np

from ..._engine.threads import Team
from ..._input.options import Options
from ..._input.targets import Targets
from ..ranking.table import Table

class State:
    def __init__(
        self,
        table: Table,
        targets: Targets,
        options: Options,
        team: Team | None = ...,
        refine: Callable[[int, np.ndarray], np.ndarray] | None = ...,
        sibling: State | None = ...,
    ) -> None: ...
