"""The multinomial family: logistic regression for any number of classes."""

from functools import reduce
from itertools import combinations

from purereg import limits
from purereg.algebra import Matrix
from purereg.algebra.pure.backend import LEAST_CURVATURE
from purereg.families.binary_links import LOGIT
from purereg.families.family import Family, Outcomes, Pattern, RowTerms
from purereg.families.special import chosen


class Multinomial(Family):
    """Each class but the first has a linear predictor: the log of its odds against the first."""

    name = "multinomial"
    title = "Multinomial logistic"
    links = (LOGIT,)
    canonical = LOGIT
    categorical = True
    terms_by_class = True
    most_classes = limits.CLASSES

    @property
    def outputs(self) -> int:
        return len(self.classes) - 1

    @property
    def limits(self) -> tuple[float, ...]:  # type: ignore[override]
        return tuple(map(float, range(len(self.classes))))

    @property
    def patterns(self) -> list[Pattern]:
        """diag(p) − p pᵀ is the sum of pₐ p_b c cᵀ over the pairs of classes, for c = eₐ − e_b."""
        others = range(1, len(self.classes))
        contrasts = ([(c == a) - (c == b) for c in others] for a, b in self._pairs)
        return [[[x * y for y in contrast] for x in contrast] for contrast in contrasts]

    def probabilities(self, eta: Matrix) -> Matrix:
        """A column for every class."""
        return self._log_probabilities(eta).apply("exp")

    def mean(self, eta: Matrix) -> Matrix:
        return self.probabilities(eta)[:, 1:]

    def linked(self, mean: Matrix) -> Matrix:
        return (mean / (1.0 - mean.row_sums())).apply("log")

    def start(self, outcomes: Outcomes, average: float) -> Matrix:
        return (outcomes.y + 1 / len(self.classes)) / 2.0

    def row_terms(self, outcomes: Outcomes, eta: Matrix) -> RowTerms:
        logs, actual = self._log_probabilities(eta), self.indicators(outcomes)
        p = logs.apply("exp")
        others = p * (1.0 - actual)
        missed = others.row_sums()  # 1 − p of the actual class, which would cancel
        scores = outcomes.y * missed - others[:, 1:]
        deviance = _deviance(outcomes, actual, logs)
        return RowTerms(deviance, outcomes.weighted(scores), outcomes.weighted(self._products(p)))

    def deviance(self, outcomes: Outcomes, eta: Matrix) -> float:
        return _deviance(outcomes, self.indicators(outcomes), self._log_probabilities(eta))

    def information(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        return outcomes.weighted(self._products(self.probabilities(eta)))

    def residuals(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        """The probability of all the classes but the actual one."""
        return (self.probabilities(eta) * (1.0 - self.indicators(outcomes))).row_sums()

    def pearson(self, outcomes: Outcomes, eta: Matrix) -> Matrix:
        """The root of Σ (y − p)² / p over the classes."""
        hit = (self.probabilities(eta) * self.indicators(outcomes)).row_sums()
        return outcomes.weighted(self.residuals(outcomes, eta) / (hit + LEAST_CURVATURE)).apply(
            "sqrt"
        )

    def distances(self, outcomes: Outcomes) -> list[Matrix]:
        others = 1.0 - self.indicators(outcomes)
        return [others[:, position] for position in range(len(self.classes))]

    def limit_directions(self) -> list[list[int]]:
        outputs = range(self.outputs)
        return [[-1] * self.outputs, *([int(a == b) for b in outputs] for a in outputs)]

    def likelihood_sums(self, outcomes: Outcomes) -> tuple[float, ...]:
        return (0.0,)

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes)), 2))

    def _products(self, p: Matrix) -> Matrix:
        p += LEAST_CURVATURE
        return p.backend.stack([p[:, a] * p[:, b] for a, b in self._pairs])

    def _log_probabilities(self, eta: Matrix) -> Matrix:
        logits = eta.backend.stack([eta[:, 0] * 0.0, eta])
        columns = (logits[:, position] for position in range(len(self.classes)))
        logits -= reduce(lambda a, b: chosen(a.apply("less", b), b, a), columns)  # the largest
        return logits - logits.apply("exp").row_sums().apply("log")


def _deviance(outcomes: Outcomes, actual: Matrix, log_probabilities: Matrix) -> float:
    return -2 * outcomes.total((actual * log_probabilities).row_sums())
