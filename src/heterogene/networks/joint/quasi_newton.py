"""L-BFGS for an objective that is defined only where its matrices are positive definite.

SciPy's version cannot step back from such a boundary, nor keep its memory between EM steps.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.joint.objective import Evaluation

MEMORY = 20
MAX_HALVINGS = 30
SUFFICIENT_DECREASE = 1e-4
# The variables are logarithms and Fisher z, so this is a long way.
LONGEST_MOVE = 1.0


class QuasiNewton:
    """Minimises a series of similar objectives. `curvatures` is their Hessian's diagonal,
    and may be renewed between steps.
    """

    def __init__(self, curvatures: Floats) -> None:
        self.curvatures = curvatures
        self._pairs: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)

    def residual(self, point: Evaluation) -> float:
        """The largest move that any one variable still asks for, in its standard errors."""
        return float(np.abs(point.gradient / np.sqrt(self.curvatures)).max())

    def _direction(self, gradient: Floats) -> Floats:
        direction, overlaps = -gradient, []
        for move, change in reversed(self._pairs):
            overlaps.append(move @ direction)
            direction -= overlaps[-1] * change
        direction /= self.curvatures
        if self._pairs:
            direction /= self._pairs[-1][1] ** 2 @ (1 / self.curvatures)
        else:
            direction /= 4
        for move, change in self._pairs:
            direction += (overlaps.pop() - change @ direction) * move
        return direction

    def step(self, objective: Callable[[Floats], Evaluation], point: Evaluation) -> Evaluation:
        """A point with a lower value, or the same one if rounding hides any."""
        direction = self._direction(point.gradient)
        direction /= max(1, np.abs(direction).max() / LONGEST_MOVE)
        for halvings in range(MAX_HALVINGS):
            move = direction / 2**halvings
            try:
                trial = objective(point.variables + move)
            except np.linalg.LinAlgError:
                continue
            if trial.value <= point.value + SUFFICIENT_DECREASE * (move @ point.gradient):
                change = trial.gradient - point.gradient
                if (bend := move @ change) > 0:
                    # Scaled so that move · change = 1, which the recursion above relies on.
                    self._pairs.append((move / np.sqrt(bend), change / np.sqrt(bend)))
                return trial
        self._pairs.clear()
        return point
