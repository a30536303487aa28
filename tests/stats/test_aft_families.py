import numpy as np
import pytest
from scipy import integrate, stats

from tabpy_visstat.stats.survival.aft_families import FAMILIES

STANDARD = {"weibull": stats.gumbel_l, "lognormal": stats.norm, "loglogistic": stats.logistic}
Z = np.array([-30, -2, 0, 0.5, 3, 25.0])


@pytest.mark.parametrize("name", STANDARD)
def test_curves_match_scipy(name):
    family, standard, z = FAMILIES[name], STANDARD[name], Z[:-1]
    assert family.survival(z) == pytest.approx(standard.sf(z))
    assert family.log_hazard(z) == pytest.approx(standard.logpdf(z) - standard.logsf(z))
    assert family.median == pytest.approx(standard.median())


@pytest.mark.parametrize("name", STANDARD)
@pytest.mark.parametrize("scale", [0.02, 0.5, 0.95, 1, 2, 7.3])
def test_the_restricted_mean_is_the_area_under_the_curve(name, scale):
    family = FAMILIES[name]

    def area(z):
        def height(log_share):
            return np.exp(log_share) * family.survival(z + log_share / scale)

        middle = min(0, -z * scale)
        return integrate.quad(height, middle - 40, 0, points=[middle], epsabs=0, limit=200)[0]

    assert family.mean_share(Z, scale) == pytest.approx([*map(area, Z)], rel=1e-5, abs=0)
