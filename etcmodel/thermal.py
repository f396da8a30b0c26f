"""How temperature acts on enzymes and on maintenance (Li et al. 2021, Nat Commun 12:190)."""

from dataclasses import dataclass, replace

import numpy as np

from solvers.program import Floats

THERMAL = ("Tm", "Topt", "dCpt")  # an enzyme's parameters, in K, K and J/mol/K
ZERO_CELSIUS = 273.15
R = 8.314  # J/mol/K
T_ENTHALPY, T_ENTROPY = 373.5, 385.0  # K, where the unfolding ΔH and ΔS of proteins converge
COMPENSATION_KELVIN, COMPENSATION_JOULES = 299.58, 20008.0  # ΔH = 299.58 ΔS + 20008
COLDEST_RULE = 303.0  # K: below this Tm the length rule's ΔCpu turns negative, and then inverts
LEAST_GAP = 1.0  # K that a moved Topt stays below Tm


@dataclass(frozen=True)
class Maintenance:
    """A fixed flux: base + step / (1 + exp(midpoint − t)) + quartic (t − centre)⁴, t in °C."""

    reaction: str
    base: float
    step: float = 0.0
    midpoint: float = 0.0
    quartic: float = 0.0
    centre: float = 0.0
    clamp: tuple[float, float] = (-ZERO_CELSIUS, 200.0)

    def flux(self, celsius: float) -> float:
        t = min(max(celsius, self.clamp[0]), self.clamp[1])
        rise = self.step / (1 + np.exp(self.midpoint - t))
        return float(self.base + rise + self.quartic * (t - self.centre) ** 4)


@dataclass(frozen=True, eq=False)
class Unfolding:
    """What fixes each enzyme's stability curve besides its Tm.

    `reference_tm` is for organisms that are not mesophiles: each curve then has the shape that the
    rules give at that melting point, moved along the temperature axis to the enzyme's own.
    """

    length: Floats  # residues
    melting_gap: Floats  # T90 − Tm in K; NaN where T90 is not measured
    reference_tm: float | Floats | None = None


def _heat_capacity_term(kelvin: Floats) -> Floats:
    return kelvin - T_ENTHALPY - kelvin * np.log(kelvin / T_ENTROPY)


def _softplus(x: Floats) -> Floats:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(np.abs(x), 700)))


class Thermal:
    """The curves of one particle, from its (enzyme, THERMAL) array.

    Methods take a vector of temperatures and return (temperature, enzyme) arrays. `rule` says
    which enzymes unfold by their measured T90, in place of the choice that Tm would make.
    """

    def __init__(self, unfolding: Unfolding, thermal: Floats, rule: Floats | None = None) -> None:
        self.unfolding, self.parameters = unfolding, thermal
        tm, self.topt, self.dcpt = np.ascontiguousarray(thermal.T)
        self.tm = tm
        self.shift = np.zeros_like(tm)
        if unfolding.reference_tm is not None:
            self.shift = tm - unfolding.reference_tm
        self._set_stability(tm - self.shift, rule)
        # The barrier that makes native fraction × kcat stationary at Topt.
        at = self.topt - self.shift
        unfolded = -np.expm1(self._log_native(at))
        enthalpy = (self.dh + self.dcpu * (at - T_ENTHALPY)) * (self.topt / at) ** 2
        self.barrier = enthalpy * unfolded - R * self.topt

    def _set_stability(self, tm: Floats, rule: Floats | None) -> None:
        gap, length = self.unfolding.melting_gap, self.unfolding.length
        t90 = tm + np.where(gap > 0, gap, 1.0)
        # With the compensation line, ΔGu(Tm) = 0 and ΔGu(T90) = −R T90 ln 9 are linear in ΔS, ΔCpu.
        s_m, s_90 = COMPENSATION_KELVIN - tm, COMPENSATION_KELVIN - t90
        c_m, c_90 = _heat_capacity_term(tm), _heat_capacity_term(t90)
        g_m, g_90 = -COMPENSATION_JOULES, -COMPENSATION_JOULES - R * np.log(9) * t90
        determinant = s_m * c_90 - s_90 * c_m
        ds, dcpu = (g_m * c_90 - g_90 * c_m) / determinant, (s_m * g_90 - s_90 * g_m) / determinant
        self.rule = (gap > 0) & (dcpu >= 0) if rule is None else rule
        self.ds = np.where(self.rule, ds, 13.27 * length + 448)
        by_length = 1000 * (4 * length + 143)
        self.dh = np.where(self.rule, COMPENSATION_KELVIN * ds + COMPENSATION_JOULES, by_length)
        self.dcpu = np.where(self.rule, dcpu, (tm * self.ds - self.dh) / c_m)

    def moved(self, shifts: Floats) -> "Thermal":
        """The curves of altered enzymes: `shifts` are added to their THERMAL parameters.

        An enzyme cannot work best above its melting point, so a falling Tm pushes Topt down. One
        that falls out of the rules' range keeps the shape that its curve had on leaving it.
        """
        (tm, topt, _), thermal = self.parameters.T, self.parameters + shifts
        gap = np.minimum(tm - topt, LEAST_GAP)
        thermal[:, 1] = np.minimum(thermal[:, 1], thermal[:, 0] - gap)
        unfolding = self.unfolding
        if unfolding.reference_tm is None:
            shaped_at = np.maximum(thermal[:, 0], np.minimum(tm, COLDEST_RULE))
            unfolding = replace(unfolding, reference_tm=shaped_at)
        return Thermal(unfolding, thermal)

    def _log_native(self, kelvin: Floats) -> Floats:
        gibbs = self.dh - kelvin * self.ds + self.dcpu * _heat_capacity_term(kelvin)
        return -_softplus(gibbs / (-R * kelvin))

    def log_native(self, celsius: Floats) -> Floats:
        """ln of the folded fraction."""
        kelvin = celsius[:, None] + ZERO_CELSIUS
        shifted = self.unfolding.reference_tm is not None
        return self._log_native(kelvin - self.shift if shifted else kelvin)

    def log_rate(self, celsius: Floats) -> Floats:
        """ln kcat(T) / kcat(Topt), by macromolecular rate theory."""
        kelvin = celsius[:, None] + ZERO_CELSIUS
        slope = (self.barrier - self.dcpt * self.topt) / R
        power = 1 + self.dcpt / R
        return power * (np.log(kelvin) - np.log(self.topt)) - slope * (1 / kelvin - 1 / self.topt)

    def log_burden(self, celsius: Floats) -> Floats:
        """ln of the factor on the protein that an enzyme's reactions need."""
        return -(self.log_native(celsius) + self.log_rate(celsius))

    def log_burden_gradient(self, celsius: Floats) -> Floats:
        """d log_burden / d THERMAL, shaped (temperature, enzyme, 3), within each unfolding rule."""
        columns = []
        for step in np.diag([1e-4, 1e-4, 1.0]):  # the burden is linear in dCpt
            up, down = (
                Thermal(self.unfolding, self.parameters + s, self.rule) for s in (step, -step)
            )
            columns.append((up.log_burden(celsius) - down.log_burden(celsius)) / (2 * step.max()))
        return np.stack(columns, axis=-1)
