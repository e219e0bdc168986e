"""Bundle adjustment: Levenberg-Marquardt over the cameras of many views, which share some parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from teamsheet.base.arrays import Floats, Ints
from teamsheet.match.computed import cameras as model
from teamsheet.match.computed.cameras import LOG_FOCAL, PARAMETERS, project, rays
from teamsheet.pitch.markings import Profiles

PIXEL = 1 / 960
"""The unit of errors: a pixel of a picture that is 960 wide. The constants below were set by hand."""
_LINK_ERROR, _CLICK_ERROR, _MARKING_ERROR = 1.0 * PIXEL, 1.0 * PIXEL, 1.0 * PIXEL
_ANCHOR_ERROR = 4 * PIXEL
"""Of a link that alone places a frame. Its points are mostly in the stand, and the lines say more about the pitch."""
_OUTLIER = 2.0
"""The scale of Cauchy's loss, in those errors."""
_PRIORS = np.full(PARAMETERS, np.inf)
"""How far each parameter usually is from 0."""
_PRIORS[model.ROLL], _PRIORS[model.CENTRE], _PRIORS[model.DISTORTION] = np.radians(2), 0.01, (0.2, 0.2, 0.1)
_LOST = 1e4
"""The residual of a point that is behind its camera."""
_STEP, _ITERATIONS, _CONVERGED = 1e-7, 60, 1e-4
_FIRST_DAMPING, _DAMPING_FACTOR, _MAX_DAMPING = 1e-6, 10, 1e4


@dataclass(frozen=True, eq=False)
class Term:
    """Observations of one kind."""

    views: Ints
    """(n, m): the views that each observation is of."""
    residuals: Callable[[Floats], Floats]
    """From those views' (n, m, PARAMETERS) cameras to (n, points, dimensions), in standard deviations."""
    columns: Sequence[int] = range(PARAMETERS)
    """The parameters that they depend on."""
    outlier: float = _OUTLIER

    def __call__(self, cameras: Floats) -> Floats:
        return np.nan_to_num(self.residuals(cameras), nan=_LOST)

    def cost(self, cameras: Floats) -> float:
        return float(self.outlier**2 * np.log1p((self(cameras[self.views]) ** 2).sum(axis=2) / self.outlier**2).sum())


def link_term(views: Ints, points: Floats) -> Term:
    def residuals(cameras: Floats) -> Floats:
        directions, focal = rays(cameras, points), np.exp(cameras[..., LOG_FOCAL].mean(axis=1))
        apart: Floats = (directions[:, 0] - directions[:, 1]) * focal[:, None, None] / _LINK_ERROR
        return apart

    return Term(views, residuals, range(model.POSITION.start))


def click_term(views: Ints, points: Floats, places: Floats, outlier: float = _OUTLIER) -> Term:
    def residuals(cameras: Floats) -> Floats:
        return (project(cameras[:, 0], places[:, None]) - points[:, None]) / _CLICK_ERROR

    return Term(views[:, None], residuals, outlier=outlier)


def anchor_term(points: Floats, directions: Floats) -> Term:
    """Each view should see its points in these directions."""

    def residuals(cameras: Floats) -> Floats:
        apart: Floats = (rays(cameras[:, 0], points) - directions) * np.exp(cameras[..., LOG_FOCAL, None])
        return apart / _ANCHOR_ERROR

    return Term(np.arange(len(points))[:, None], residuals)


def marking_term(profiles: Profiles, polarity: int, reach: float) -> Term:
    """Each view should see the markings on the painted lines that are within `reach` pixels of where it saw them."""
    offsets = profiles.offsets(polarity, reach)[..., None]
    normals = profiles.normals * np.isfinite(offsets)
    points = profiles.points + np.nan_to_num(offsets) * normals * profiles.pixel[:, None, None]

    def residuals(cameras: Floats) -> Floats:
        apart: Floats = np.nan_to_num((project(cameras[:, 0], profiles.places) - points) * normals)
        return np.asarray(apart.sum(axis=2, keepdims=True) / _MARKING_ERROR)

    return Term(np.arange(len(points))[:, None], residuals)


def adjust(cameras: Floats, shots: Ints, terms: Sequence[Term]) -> Floats:
    """Each view has a pose of its own, and each shot a principal point. The rest is shared."""
    owners = np.zeros(cameras.shape, np.int64)
    owners[:, model.POSE], owners[:, model.CENTRE] = np.arange(len(cameras))[:, None], shots[:, None]
    return _solve(cameras, owners, _PRIORS, terms)


def adjust_poses(cameras: Floats, terms: Sequence[Term]) -> Floats:
    """Only the poses change."""
    owners = np.repeat(np.arange(len(cameras))[:, None], PARAMETERS, axis=1)
    own = [replace(term, columns=range(model.POSE.stop)) for term in terms]
    return _solve(cameras, owners, np.full(PARAMETERS, np.inf), own)


@np.errstate(over="ignore", invalid="ignore")  # a step that is too long is tried, and then refused
def _solve(cameras: Floats, owners: Ints, priors: Floats, terms: Sequence[Term]) -> Floats:
    """Parameters with the same column and owner are one unknown."""
    _, first, slots = np.unique(owners * PARAMETERS + np.arange(PARAMETERS), return_index=True, return_inverse=True)
    values, terms = cameras.ravel()[first], [term for term in terms if len(term.views)]
    precisions = priors[first % PARAMETERS] ** -2
    precisions[first % PARAMETERS == model.ROLL] /= len(cameras)

    def cost(values: Floats) -> float:
        return sum(term.cost(values[slots]) for term in terms) + float(precisions @ values**2)

    present, damping = cost(values), _FIRST_DAMPING
    for _ in range(_ITERATIONS):
        hessian, gradient = sparse.diags_array(precisions + 1e-9).tocsc(), precisions * values
        for term in terms:
            own_hessian, own_gradient = _linearised(term, values, slots)
            hessian, gradient = hessian + own_hessian, gradient + own_gradient
        while damping < _MAX_DAMPING:
            damped = (hessian + sparse.diags_array(damping * hessian.diagonal())).tocsc()
            tried = values - splu(damped, "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(gradient)
            if (after := cost(tried)) < present:
                break
            damping *= _DAMPING_FACTOR
        else:
            break
        gain, values, present, damping = 1 - after / present, tried, after, damping / _DAMPING_FACTOR
        if gain < _CONVERGED:
            break
    adjusted: Floats = values[slots]
    return adjusted


def _linearised(term: Term, values: Floats, slots: Ints) -> tuple[sparse.csc_array, Floats]:
    """The term's Gauss-Newton Hessian and its gradient, by finite differences."""
    own, count = slots[term.views], len(term.views)
    cameras = values[own]
    residuals = term(cameras)
    weights = (1 + (residuals**2).sum(axis=2, keepdims=True) / term.outlier**2) ** -0.5
    varied = [(view, column) for view in range(own.shape[1]) for column in term.columns]
    jacobian = np.empty((count, len(varied), residuals[0].size))
    for at, (view, column) in enumerate(varied):
        moved = cameras.copy()
        moved[:, view, column] += _STEP
        jacobian[:, at] = (weights * (term(moved) - residuals) / _STEP).reshape(count, -1)
    places = own[:, :, list(term.columns)].reshape(count, -1)
    rows, columns = np.broadcast_arrays(places[:, :, None], places[:, None])
    blocks = jacobian @ np.swapaxes(jacobian, 1, 2)
    hessian = sparse.coo_array((blocks.ravel(), (rows.ravel(), columns.ravel())), (len(values),) * 2).tocsc()
    slopes = jacobian @ (weights * residuals).reshape(count, -1, 1)
    return hessian, np.bincount(places.ravel(), slopes.ravel(), len(values)).astype(float)
