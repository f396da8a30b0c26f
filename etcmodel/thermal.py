"""How temperature acts on enzymes and on maintenance (Li et al. 2021, Nat Commun 12:190)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    reference_tm: float | None = None
    coldest_tm: Floats | float = -np.inf  # the curve of a lower Tm is this one's, moved likewise
    widening: float = 1.0  # of each melting transition that has no measured T90


def _heat_capacity_term(kelvin: Floats) -> Floats:
    return kelvin - T_ENTHALPY - kelvin * np.log(kelvin / T_ENTROPY)


def _softplus(x: Floats) -> Floats:
    """ln(1 + eˣ), which is x to the last digit above 40."""
    values = x.clip(-700, 40)
    return np.maximum(np.log1p(np.exp(values, out=values), out=values), x, out=values)


def _logistic(x: Floats) -> Floats:
    return 1 / (1 + np.exp(np.clip(-x, -40, 700)))


class _Stability(NamedTuple):
    """The constants of each enzyme's ΔGu(T), or their derivatives by Tm."""

    dh: Floats
    ds: Floats
    dcpu: Floats

    def log_odds(self, kelvin: Floats) -> Floats:
        """ln(unfolded / native), which is −ΔGu / RT."""
        terms = np.array([-1 / kelvin, np.ones_like(kelvin), -_heat_capacity_term(kelvin) / kelvin])
        if kelvin.shape[1:] == (1,):  # every enzyme at the same temperatures
            return (terms[..., 0].T / R) @ np.array(self)
        return (self.dh * terms[0] + self.ds + self.dcpu * terms[2]) / R

    def enthalpy(self, kelvin: Floats) -> Floats:
        return self.dh + self.dcpu * (kelvin - T_ENTHALPY)


class _MeasuredRule:
    """On the compensation line, ΔGu at Tm and at T90 are both linear in ΔS and ΔCpu."""

    def __init__(self, tm: Floats, gap: Floats) -> None:
        self.kelvin = np.array([tm, tm + np.where(gap > 0, gap, 1.0)])
        self.by_ds, self.by_dcpu = (
            COMPENSATION_KELVIN - self.kelvin,
            _heat_capacity_term(self.kelvin),
        )

    def solve(self, at_tm: Floats | float, at_t90: Floats) -> tuple[Floats, Floats]:
        """The ΔS and ΔCpu whose terms of ΔGu have these sums."""
        (s_m, s_90), (c_m, c_90) = self.by_ds, self.by_dcpu
        determinant = s_m * c_90 - s_90 * c_m
        ds, dcpu = at_tm * c_90 - at_t90 * c_m, s_m * at_t90 - s_90 * at_tm
        return ds / determinant, dcpu / determinant


class Thermal:
    """The curves of one particle's enzymes, from their (enzyme, THERMAL) array.

    Methods take a vector of temperatures and return (temperature, enzyme) arrays. docs/model.md
    has the equations.
    """

    def __init__(self, unfolding: Unfolding, thermal: Floats) -> None:
        self.unfolding, self.parameters = unfolding, thermal
        self.tm, self.topt, self.dcpt = np.ascontiguousarray(thermal.T)
        # Each stability curve is the one that the rules give at this Tm, moved along the axis.
        if unfolding.reference_tm is None:
            self._shaped_at = np.maximum(self.tm, unfolding.coldest_tm)
        else:
            self._shaped_at = np.full_like(self.tm, unfolding.reference_tm)
        self._shift = self.tm - self._shaped_at
        self._slides = (self._shift != 0) | (unfolding.reference_tm is not None)

    @cached_property
    def _rules(self) -> tuple[_Stability, _MeasuredRule, NDArray[np.bool_]]:
        """The stability curves, and which of them come from a measured T90."""
        tm, gap, length = self._shaped_at, self.unfolding.melting_gap, self.unfolding.length
        rule = _MeasuredRule(tm, gap)
        at_t90 = -COMPENSATION_JOULES - R * np.log(9) * rule.kelvin[1]
        ds, dcpu = rule.solve(-COMPENSATION_JOULES, at_t90)
        measured = (gap > 0) & (dcpu >= 0)
        ds = np.where(measured, ds, 13.27 * length + 448)
        by_length = 1000 * (4 * length + 143)
        dh = np.where(measured, COMPENSATION_KELVIN * ds + COMPENSATION_JOULES, by_length)
        dcpu = np.where(measured, dcpu, (tm * ds - dh) / rule.by_dcpu[0])
        scale = np.where(measured, 1.0, 1 / self.unfolding.widening)
        return _Stability(dh * scale, ds * scale, dcpu * scale), rule, measured

    def _stability_by_tm(self) -> _Stability:
        """Zero for a curve that keeps its shape. The rest follows from ΔGu(Tm) and ΔGu(T90)."""
        (_, ds, dcpu), rule, measured = self._rules
        at_tm, at_t90 = ds + dcpu * np.log(rule.kelvin / T_ENTROPY)
        ds, dcpu = rule.solve(at_tm, at_t90 - R * np.log(9))
        ds, dcpu = np.where(measured, ds, 0.0), np.where(measured, dcpu, at_tm / rule.by_dcpu[0])
        return _Stability(*(np.array([COMPENSATION_KELVIN * ds, ds, dcpu]) * ~self._slides))

    @cached_property
    def _barrier(self) -> Floats:
        """The activation enthalpy that makes native fraction × kcat stationary at Topt."""
        stability, at = self._rules[0], self.topt - self._shift
        unfolded = _logistic(stability.log_odds(at))
        return stability.enthalpy(at) * (self.topt / at) ** 2 * unfolded - R * self.topt

    def moved(self, shifts: Floats) -> "Thermal":
        """The curves of altered enzymes: `shifts` are added to their THERMAL parameters.

        An enzyme cannot work best above its melting point, so a falling Tm pushes Topt down.
        """
        thermal = self.parameters + shifts
        gap = np.minimum(self.tm - self.topt, LEAST_GAP)
        thermal[:, 1] = np.minimum(thermal[:, 1], thermal[:, 0] - gap)
        return self.altered(thermal)

    def altered(self, thermal: Floats, widening: float = 1.0) -> "Thermal":
        """The curves of the same enzymes with other THERMAL parameters.

        One whose Tm falls out of the rules' range keeps the shape that its curve had on leaving it.
        """
        coldest_tm = np.minimum(self._shaped_at, COLDEST_RULE)
        widening *= self.unfolding.widening
        return Thermal(replace(self.unfolding, coldest_tm=coldest_tm, widening=widening), thermal)

    def _on_curve(self, celsius: Floats) -> Floats:
        """Where these temperatures lie on each stability curve before it is moved, in K."""
        kelvin = celsius[:, None] + ZERO_CELSIUS
        return kelvin - self._shift if self._slides.any() else kelvin

    def log_native(self, celsius: Floats) -> Floats:
        """ln of the folded fraction."""
        return -_softplus(self._rules[0].log_odds(self._on_curve(celsius)))

    def log_rate(self, celsius: Floats) -> Floats:
        """ln kcat(T) / kcat(Topt), by macromolecular rate theory."""
        power, slope = 1 + self.dcpt / R, (self._barrier - self.dcpt * self.topt) / R
        at_topt = power * np.log(self.topt / T_ENTHALPY) - slope / self.topt
        kelvin = celsius + ZERO_CELSIUS
        terms = np.array([np.log(kelvin / T_ENTHALPY), -1 / kelvin, -np.ones(len(kelvin))])
        return terms.T @ np.array([power, slope, at_topt])

    def log_burden(self, celsius: Floats) -> Floats:
        """ln of the factor on the protein that an enzyme's reactions need."""
        return -(self.log_native(celsius) + self.log_rate(celsius))

    def log_burden_gradient(self, celsius: Floats) -> Floats:
        """d log_burden / d THERMAL, shaped (temperature, enzyme, 3), within each unfolding rule."""
        stability, by_tm, kelvin = self._rules[0], self._stability_by_tm(), self._on_curve(celsius)
        odds_by_tm = by_tm.log_odds(kelvin)
        if self._slides.any():  # by van 't Hoff's equation, as Tm moves the curve along the axis
            odds_by_tm -= self._slides * stability.enthalpy(kelvin) / (R * kelvin**2)
        barrier_by_tm, barrier_by_topt = self._barrier_gradient(by_tm)
        column = celsius[:, None] + ZERO_CELSIUS
        log_ratio, inverse = np.log(column) - np.log(self.topt), 1 / column - 1 / self.topt
        gradient = np.empty((*inverse.shape, len(THERMAL)))
        unfolded = _logistic(stability.log_odds(kelvin))
        gradient[..., 0] = unfolded * odds_by_tm + barrier_by_tm / R * inverse
        at_topt = (self._barrier + R * self.topt) / (R * self.topt**2)
        gradient[..., 1] = at_topt + (barrier_by_topt - self.dcpt) / R * inverse
        gradient[..., 2] = (log_ratio + self.topt * inverse) / -R
        return gradient

    def log_burden_by_log_widening(self, celsius: Floats) -> Floats:
        """Widening divides ΔGu at every temperature."""
        (stability, _, measured), at = self._rules, self.topt - self._shift
        odds, odds_at = stability.log_odds(self._on_curve(celsius)), stability.log_odds(at)
        barrier = (self._barrier + R * self.topt) * (1 + _logistic(-odds_at) * odds_at)
        inverse = 1 / (celsius[:, None] + ZERO_CELSIUS) - 1 / self.topt
        return -(_logistic(odds) * odds + barrier / R * inverse) * ~measured

    def _barrier_gradient(self, by_tm: _Stability) -> tuple[Floats, Floats]:
        """By Tm and by Topt."""
        stability, at = self._rules[0], self.topt - self._shift
        unfolded, enthalpy = _logistic(stability.log_odds(at)), stability.enthalpy(at)
        weight, by_odds = (self.topt / at) ** 2 * unfolded, enthalpy * (1 - unfolded)
        along = weight * (stability.dcpu + by_odds * enthalpy / (R * at**2) - 2 * enthalpy / at)
        reshaped = weight * (by_tm.enthalpy(at) + by_odds * by_tm.log_odds(at))
        return reshaped - self._slides * along, along + 2 * weight * enthalpy / self.topt - R
