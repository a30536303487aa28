"""The curves of the flexible models. For each, z is the log of the cumulative hazard."""

from dataclasses import dataclass

import numpy as np
import scipy

from tabpy_visstat.stats.core.arrays import Bools, Floats, Ints
from tabpy_visstat.stats.core.caching import cached_property
from tabpy_visstat.stats.survival.parametric.curves import Curves

HALVINGS = 10
NEWTON_STEPS = 3
# At a skew of 0, which is the lognormal curve, the formulas divide by it.
LEAST_SKEW = 1e-6
LEAST_FOR_STIRLING = 100


@dataclass(frozen=True)
class Jointed(Curves):
    """Proportional hazards, with a baseline in pieces. z = baseline(time) - location."""

    knots: Floats
    """For each group, the times at which the pieces meet. The baseline is 0 at the first."""

    def _piece(self, values: Floats, joints: Floats) -> Ints:
        """The position of each value's piece in a flattened table of groups by pieces."""
        piece = np.zeros(values.shape, np.intp) + self.groups.codes * (joints.shape[1] + 1)
        for joint in joints.T:
            piece += values > self.groups.expand(joint)
        return piece


class Spline(Jointed):
    """Royston and Parmar's model: the baseline is a natural cubic spline of log time.

    The form holds its values at the later knots.
    """

    @cached_property
    def _polynomials(self) -> Floats:
        """Each piece's origin, then its coefficients from the cubic one. The outer are lines."""
        joints, values = np.log(self.knots), np.pad(self.form, ((0, 0), (1, 0)))
        width = np.diff(joints)
        chord, bend = np.diff(values) / width, np.zeros(joints.shape)
        # The second derivatives are 0 at the ends, and make the slopes meet at the other knots.
        inner = np.arange(width.shape[1] - 1)
        system = np.zeros((len(width), inner.size, inner.size))
        system[:, inner, inner] = 2 * (width[:, :-1] + width[:, 1:])
        system[:, inner[1:], inner[:-1]] = system[:, inner[:-1], inner[1:]] = width[:, 1:-1]
        bend[:, 1:-1] = np.linalg.solve(system, 6 * np.diff(chord)[:, :, np.newaxis])[:, :, 0]
        pieces = np.zeros((5, len(joints), joints.shape[1] + 1))
        pieces[0, :, 1:], pieces[2, :, 1:], pieces[4, :, 1:] = joints, bend / 2, values
        pieces[1, :, 1:-1] = np.diff(bend) / (6 * width)
        pieces[3, :, 1:-1] = chord - width * (2 * bend[:, :-1] + bend[:, 1:]) / 6
        pieces[3, :, -1] = chord[:, -1] + width[:, -1] * bend[:, -2] / 6
        pieces[[0, 3], :, 0] = pieces[[0, 3], :, 1]
        return pieces.reshape(5, -1)

    def _baseline(self, log_time: Floats, slope: bool = False) -> Floats:
        piece = self._piece(log_time, np.log(self.knots))
        origin, cubic, square, linear, constant = (row.take(piece) for row in self._polynomials)
        u = log_time - origin
        if slope:
            return (3 * cubic * u + 2 * square) * u + linear
        return ((cubic * u + square) * u + linear) * u + constant

    def z(self, time: Floats) -> Floats:
        return np.where(time == 0, -np.inf, self._baseline(np.log(time))) - self.location

    def log_slope(self, time: Floats) -> Floats:
        return np.log(self._baseline(np.log(time), slope=True))

    def time_of(self, z: float) -> Floats:
        """Bisects between the outer knots. Newton's steps then finish, also along the lines."""
        wanted = z + self.location
        low, high = np.log(self.knots[:, [0, -1]])[self.groups.codes].T
        guess, step = (low + high) / 2, (high - low) / 4
        for halving in range(HALVINGS):
            guess -= np.sign(self._baseline(guess) - wanted) * step / 2**halving
        for _ in range(NEWTON_STEPS):
            guess -= (self._baseline(guess) - wanted) / self._baseline(guess, slope=True)
        return np.exp(guess)

    @property
    def falls_throughout(self) -> Bools:
        """For each group. Nothing in the fit keeps the hazard above 0 between the events."""
        _, cubic, square, linear, _ = self._polynomials.reshape(5, self.groups.size, -1)
        width = np.pad(np.diff(np.log(self.knots)), ((0, 0), (1, 1)))
        flattest = np.clip(np.nan_to_num(-square / (3 * cubic)), 0, width)
        slopes = [(3 * cubic * u + 2 * square) * u + linear for u in (0, flattest)]
        return np.min(slopes, axis=(0, 2)) > 0


class Piecewise(Jointed):
    """The hazard is constant up to each knot, and after the last.

    The form holds the log of each later piece's hazard over the first's.
    """

    @property
    def corners(self) -> Floats:
        return self.knots

    @cached_property
    def _pieces(self) -> tuple[Floats, Floats, Floats]:
        """Each one's first time, hazard, and cumulative hazard by that time."""
        before = ((0, 0), (1, 0))
        start, rate = np.pad(self.knots, before), np.exp(np.pad(self.form, before))
        rate /= self.knots[:, :1]
        return start, rate, np.pad((np.diff(start) * rate[:, :-1]).cumsum(axis=1), before)

    def _baseline(self, time: Floats) -> tuple[Floats, Floats]:
        piece = self._piece(time, self.knots)
        start, rate, spent = (table.take(piece) for table in self._pieces)
        return rate, spent + rate * (time - start)

    def cumulative_hazard(self, time: Floats) -> Floats:
        return self._baseline(time)[1] * np.exp(-self.location)

    def hazard(self, time: Floats) -> Floats:
        return self._baseline(time)[0] * np.exp(-self.location) + 0 * time

    def z(self, time: Floats) -> Floats:
        return np.log(self._baseline(time)[1]) - self.location

    def log_slope(self, time: Floats) -> Floats:
        rate, spent = self._baseline(time)
        return np.log(time * rate / spent)

    def time_of(self, z: float) -> Floats:
        wanted = np.exp(z + self.location)
        piece = self._piece(wanted, self._pieces[2][:, 1:])
        start, rate, spent = (table.take(piece) for table in self._pieces)
        return start + (wanted - spent) / rate


class GeneralizedGamma(Curves):
    """log(time) = location + scale * w, in Prentice's form. The form is log(scale) and the skew,
    which is 1 for a Weibull curve and 0 for a lognormal one."""

    @property
    def _skew(self) -> Floats:
        skew = self.form[:, 1]
        return np.where(np.abs(skew) < LEAST_SKEW, LEAST_SKEW, skew)

    def _w(self, time: Floats) -> Floats:
        return (np.log(time) - self.location) / self.groups.expand(np.exp(self.form[:, 0]))

    def cumulative_hazard(self, time: Floats) -> Floats:
        """From the smaller of the two tails, which keeps its digits."""
        w = self._w(time)
        skew = np.broadcast_to(self.groups.expand(self._skew), w.shape)
        order = skew**-2
        reached = order * np.exp(skew * w)
        # The gamma distribution's median is near this.
        low = reached < np.maximum(order - 1 / 3, 0.5 ** (1 / order) / 2)
        tail = np.empty(w.shape)
        tail[low] = scipy.special.gammainc(order[low], reached[low])
        tail[~low] = scipy.special.gammaincc(order[~low], reached[~low])
        return np.where(low == (skew > 0), -np.log1p(-tail), -np.log(tail))

    def z(self, time: Floats) -> Floats:
        return np.log(self.cumulative_hazard(time))

    def log_density(self, time: Floats) -> Floats:
        order = self._skew**-2
        constant = np.where(
            order < LEAST_FOR_STIRLING,
            (order - 0.5) * np.log(order) - order - scipy.special.gammaln(order),
            -np.log(2 * np.pi) / 2 - 1 / (12 * order) + 1 / (360 * order**3),
        )
        u = self.groups.expand(self._skew) * self._w(time)
        log_density = self.groups.expand(order) * (u - np.expm1(u)) - np.log(time)
        return log_density + self.groups.expand(constant - self.form[:, 0])

    def log_hazard(self, time: Floats) -> Floats:
        return self.log_density(time) + self.cumulative_hazard(time)

    def log_slope(self, time: Floats) -> Floats:
        return self.log_hazard(time) + np.log(time) - self.z(time)

    def time_of(self, z: float) -> Floats:
        skew, left = self._skew, np.exp(-np.exp(z))
        reached = scipy.special.gammainccinv(skew**-2, np.where(skew > 0, left, 1 - left))
        w = np.log(reached * skew**2) / skew
        return np.exp(self.location + self.groups.expand(np.exp(self.form[:, 0]) * w))
