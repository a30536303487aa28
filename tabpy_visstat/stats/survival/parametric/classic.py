"""The Weibull, exponential, lognormal and log-logistic models. They match R's survreg."""

import numpy as np

from tabpy_visstat.stats.core.arrays import Floats, all_of
from tabpy_visstat.stats.core.groups import Groups
from tabpy_visstat.stats.regression.collinearity import identity
from tabpy_visstat.stats.regression.newton import maximise
from tabpy_visstat.stats.survival.event_bounds import Bounds
from tabpy_visstat.stats.survival.parametric.curves import LogLinear
from tabpy_visstat.stats.survival.parametric.families import FAMILIES
from tabpy_visstat.stats.survival.parametric.likelihood import LogLinearLikelihood
from tabpy_visstat.stats.survival.parametric.models import Models, Sample, Verdict, reparameterised

# A smaller spread of log time is rounding error.
LEAST_SCALE = 1e-7
# Sharpness is 1 over the scale. A search that ends unfinished above this is heading for infinity.
RUNAWAY_SHARPNESS = 1e3
# No standardised log time starts further than this from 0, so that its exponential stays in range.
FURTHEST_START = 20


def fit_classic(model: str, sample: Sample) -> Models:
    """Every row has a bound above time 0, no event is at time 0, and no entry is after `low`."""
    x, bounds, total = sample.x, sample.bounds, sample.total
    groups, has_scale = x.groups, model != "exponential"
    log_time = np.log(bounds.last_known)
    shift, stretch = _time_scale(log_time, total, groups, has_scale)
    logs = np.log([bounds.low, bounds.high, bounds.entry])
    low, high, entry = (logs - groups.broadcast(shift)) / groups.broadcast(stretch)
    standard = Bounds(low, high, total, entry)
    likelihood = LogLinearLikelihood(FAMILIES[model], x, standard)
    events = sample.events
    start = np.zeros((groups.size, x.width + has_scale))
    start[:, 0] = np.log(events / groups.dot(np.exp(standard.last_known), total))
    start[:, x.width :] = 1
    reference = sample.rough_information(events, start.shape[1])
    fit = maximise(likelihood, x, start, reference, narrow=likelihood.of_groups)
    if sample.needs_robust_errors:
        fit = sample.robust(fit, likelihood.scores(fit.parameters))

    sharpness = fit.parameters[:, -1] if has_scale else np.ones(groups.size)
    scale = stretch / sharpness
    parameters = -fit.parameters * scale[:, np.newaxis]
    jacobian = identity(start.shape[1]) * -scale[:, np.newaxis, np.newaxis]
    if has_scale:
        jacobian[:, :, -1] = -parameters / sharpness[:, np.newaxis]
        parameters[:, -1], jacobian[:, -1, -1] = np.log(scale), -1 / sharpness
    verdict = np.zeros(groups.size, np.intp)
    if not all_of(fit.converged & ~fit.separated & (scale >= LEAST_SCALE)):
        verdict[~fit.converged | (groups.sum(~fit.undetermined(x)) == 0)] = Verdict.NO_MAXIMUM
        runaway = (sharpness > RUNAWAY_SHARPNESS) & ~fit.converged | fit.infinite[:, -1]
        verdict[has_scale & (runaway | (scale < LEAST_SCALE))] = Verdict.NO_SPREAD
        verdict[events == 0] = Verdict.NO_EVENTS
    parameters[:, 0] += shift
    # The density is one of time, not of standardised log time.
    change_of_unit = groups.dot(likelihood.ended * log_time, total)
    change_of_unit += likelihood.exact_count * np.log(stretch)
    fit = fit._replace(log_likelihood=fit.log_likelihood - change_of_unit)
    curves = LogLinear(FAMILIES[model], groups, x.times(parameters), parameters[:, x.width :])
    return Models.judged(reparameterised(fit, parameters, jacobian), curves, verdict)


def _time_scale(
    log_time: Floats, count: Floats, groups: Groups, has_scale: bool
) -> tuple[Floats, Floats]:
    """A shift and a stretch of log time, after which a sharpness of 1 is a fair first guess."""
    size = groups.sum(count)
    shift = groups.dot(log_time, count) / size
    if not has_scale:
        return shift, np.ones(groups.size)
    squares = np.square(log_time - groups.broadcast(shift))
    spread = np.sqrt(
        np.maximum(groups.dot(squares, count) / size, groups.max(squares) / FURTHEST_START**2)
    )
    spread[~(spread > LEAST_SCALE)] = 1
    return shift, spread
