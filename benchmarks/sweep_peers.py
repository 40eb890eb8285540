"""What each peer calls to do a drawn job, at its default tolerances.

A peer is a function of a `Task` that yields a call for each way in which it can do the job. A call
returns the slopes of the numeric columns, and then their standard errors if the job names a kind.
"""

from functools import cached_property, partial

import glum
import numpy as np
import polars as pl
import polars_ds
import pyfixest
import statsmodels.api as sm
from scipy import sparse
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

from drawn_jobs import MOST_CELLS, indicators
from sweep_oracle import distribution

FOLDS = 5


class Task:
    """A job as the peers get it: the usable rows, with any curves worked out."""

    def __init__(self, job, report):
        self.job, self.report, self.rows = job, report, job.usable_rows()
        self.numbers = job.numbers(self.rows)
        self.width = self.numbers.shape[1]
        self.family, self.link = report["family"].removeprefix("quasi"), report["link"]
        self.errors = "cluster" if "cluster" in job.options else job.options.get("errors")
        self.alpha, self.l1_ratio = report["alpha"] or 0, job.options.get("l1_ratio", 0)
        self.is_linear = self.link == "identity"
        self.y, self.weights, self.offset = (self.column(name) for name in "ywo")
        if "n" in self.rows:
            self.y = self.y / self.column("n")
            self.weights = self.column("n") * np.asarray(self.rows.get("w", 1.0))

    def column(self, name):
        return self.rows[name].to_numpy() if name in self.rows else None

    @cached_property
    def alphas(self):
        """The penalties that purereg tried, largest first, if the job cross-validates."""
        tried = self.report["cross_validation"]
        return sorted(tried["alphas"], reverse=True) if tried else None

    @cached_property
    def size(self):
        return self.width + sum(self.rows[name].nunique() for name in self.job.categories)

    @property
    def can_be_dense(self):
        return len(self.rows) * self.size <= MOST_CELLS

    def matrix(self, is_dense=False):
        """Sparse where most of it is zeros, unless it must be dense."""
        X = self.numbers.to_numpy()
        levels = [indicators(self.rows[name])[0][:, 1:] for name in self.job.categories]
        if not is_dense and self.size > 5 * self.width + 20:
            return sparse.csr_matrix(sparse.hstack([sparse.csr_array(X), *levels]))
        return np.hstack([X, *(block.toarray() for block in levels)]) if levels else X

    def frame(self):
        """The numbers under plain names, and the job's other columns."""
        plain = self.numbers.set_axis([f"v{j}" for j in range(self.width)], axis=1)
        others = self.rows.drop(columns=self.job.inputs)
        return plain.join(others.assign(y=self.y, w=1.0 if self.weights is None else self.weights))

    def formula(self):
        terms = [*(f"v{j}" for j in range(self.width)), *self.job.categories]
        sides = [" + ".join(names) for names in (terms, self.job.effects) if names]
        return "y ~ " + " | ".join(sides)


def scikit_learn(task):
    if task.errors or task.job.effects or (task.offset is not None and not task.is_linear):
        return

    def fitted(estimator):
        X = task.matrix()
        scaler = StandardScaler(with_mean=not sparse.issparse(X))
        if task.alpha or not isinstance(estimator, linear_model.LinearRegression):
            X = scaler.fit_transform(X, sample_weight=task.weights)
        y = task.y if task.offset is None else task.y - task.offset
        slopes = np.atleast_2d(estimator.fit(X, y, sample_weight=task.weights).coef_)
        slopes = slopes[1:] - slopes[0] if len(slopes) > 1 else slopes
        return (slopes / getattr(scaler, "scale_", 1))[:, : task.width].ravel()

    for estimator in _estimators(task):
        yield partial(fitted, estimator)


def _estimators(task):
    total = len(task.y) if task.weights is None else task.weights.sum()
    alpha, alphas, ratio = task.alpha, task.alphas, task.l1_ratio
    is_descent = "solver" in task.job.options
    solvers = ["lbfgs"] if is_descent or task.size > 1000 else ["lbfgs", "newton-cholesky"]
    if task.is_linear and not is_descent:
        if alphas and ratio:
            yield linear_model.ElasticNetCV(l1_ratio=ratio, alphas=alphas, cv=FOLDS)
        elif alphas:
            yield linear_model.RidgeCV(total * np.array(alphas))
        elif ratio:
            yield linear_model.ElasticNet(alpha, l1_ratio=ratio)
        else:
            yield linear_model.Ridge(total * alpha) if alpha else linear_model.LinearRegression()
    elif task.link == "logit":
        # Its penalty of several classes has no baseline, and so is another penalty.
        if "n" in task.rows or ratio or (alpha and task.family == "multinomial"):
            return
        for solver in solvers:
            if alphas:
                strengths = 1 / (total * (1 - 1 / FOLDS) * np.array(alphas))
                options = {"cv": FOLDS, "scoring": "neg_log_loss", "solver": solver}
                yield linear_model.LogisticRegressionCV(Cs=strengths, **options)
            else:
                strength = 1 / (total * alpha) if alpha else np.inf
                yield linear_model.LogisticRegression(C=strength, solver=solver)
    elif task.family in ("gaussian", "poisson", "gamma", "tweedie") and not (alphas or ratio):
        power = {"gaussian": 0, "poisson": 1, "gamma": 2}.get(task.family, task.report["power"])
        for solver in solvers:
            options = {"power": power, "link": task.link, "solver": solver}
            yield linear_model.TweedieRegressor(alpha=alpha, **options)


def glum_(task):
    has_family = task.family not in ("negbin", "multinomial") and task.link != "probit"
    if not has_family or task.job.effects or task.errors in ("hc2", "hc3", "hac"):
        return
    power = task.report["power"]
    options = {
        "family": glum.TweedieDistribution(power) if power else task.family,
        "link": task.link,
        "l1_ratio": task.l1_ratio,
        "scale_predictors": True,
        "drop_first": True,
    }
    sides = {"sample_weight": task.weights, "offset": task.offset}
    has_dispersion = task.report["family"] not in ("binomial", "poisson")
    if has_dispersion and task.weights is not None:  # it takes their sum for the number of rows
        sides["sample_weight"] = task.weights / task.weights.mean()

    def fitted():
        X = task.numbers.to_numpy()
        if task.job.categories:
            X = task.numbers.join(task.rows[task.job.categories].astype("category"))
        if task.alphas:
            estimator = glum.GeneralizedLinearRegressorCV(alphas=task.alphas, cv=FOLDS, **options)
        else:
            estimator = glum.GeneralizedLinearRegressor(alpha=task.alpha, **options)
        slopes = estimator.fit(X, task.y, **sides).coef_[: task.width]
        if not task.errors:
            return slopes
        kind = {"robust": task.errors != "classical"}
        if task.errors == "cluster":
            kind["clusters"] = task.rows[task.job.options["cluster"]].factorize()[0]
        elif not has_dispersion:
            kind["dispersion"] = 1
        errors = estimator.std_errors(X, task.y, expected_information=True, **kind, **sides)
        return np.r_[slopes, errors[1 : task.width + 1]]

    yield fitted


def statsmodels(task):
    if task.alpha or task.job.effects or not task.can_be_dense:
        return
    kinds = {
        "cluster": ("cluster", {"groups": task.column(task.job.options.get("cluster"))}),
        "hac": ("HAC", {"maxlags": task.report["lags"], "use_correction": True}),
        **{kind: (kind.upper(), None) for kind in ("hc1", "hc2", "hc3")},
    }
    kind, settings = kinds.get(task.errors, ("nonrobust", None))
    # Only least squares has leverages, and only models without parameters of their own weights.
    has_own_model = task.family in ("multinomial", "negbin")
    if (kind in ("HC2", "HC3") and not task.is_linear) or (has_own_model and "w" in task.rows):
        return

    def fitted():
        X, y = np.c_[task.matrix(is_dense=True), np.ones(len(task.y))], task.y
        fit = {"cov_type": kind, "cov_kwds": settings}
        if task.is_linear:
            y = y if task.offset is None else y - task.offset
            result = sm.WLS(y, X, 1.0 if task.weights is None else task.weights).fit(**fit)
        elif task.family == "multinomial":
            result = sm.MNLogit(y, X).fit(disp=False, **fit)
        elif task.family == "negbin":
            result = sm.NegativeBinomial(y, X, offset=task.offset).fit(
                None, "newton", disp=0, **fit
            )
        else:
            model = sm.GLM(y, X, distribution(task.report), task.offset, var_weights=task.weights)
            result = model.fit(scale="X2" if "quasi" in task.report["family"] else None, **fit)
        answers = [result.params, result.bse] if task.errors else [result.params]
        return np.concatenate([answer[: task.width].T.ravel() for answer in answers])

    yield fitted


def polars_ds_(task):
    has_levels = task.job.categories or task.job.effects
    if not task.is_linear or task.alpha or has_levels or task.errors in ("cluster", "hac"):
        return
    frame = pl.from_pandas(task.frame())
    names, target = frame.columns[: task.width], pl.col("y")
    options = {"target": target - pl.col("o") if "o" in frame else target, "add_bias": True}
    options["weights"] = None if task.weights is None else "w"

    def fitted():
        if not task.errors:
            fit = polars_ds.lin_reg(*names, singular_x_tol=0.0, **options)
            return frame.select(fit).item().to_numpy()[:-1]
        kind = task.errors.replace("classical", "se")
        report = frame.select(polars_ds.lin_reg_report(*names, std_err=kind, **options))
        return report.to_series().struct.unnest()[:-1, 1:3].to_numpy().T.ravel()

    yield fitted


def pyfixest_(task):
    fits = {
        ("gaussian", "identity"): pyfixest.feols,
        ("poisson", "log"): pyfixest.fepois,
        **{
            ("binomial", link): partial(pyfixest.feglm, family=link) for link in ("logit", "probit")
        },
    }
    fit, frame = fits.get((task.family, task.link)), task.frame()
    if not (fit and task.job.effects) or task.errors == "hac" or {"o", "n"} & set(frame):
        return
    kinds = {"hc1": "hetero", "cluster": {"CRV1": task.job.options.get("cluster")}}
    options = {"vcov": kinds.get(task.errors, "iid"), "lean": True}
    if task.weights is not None:
        if task.family == "binomial":
            return
        options["weights"] = "w"

    def fitted():
        model = fit(task.formula(), frame, **options)
        answers = [model.coef(), model.se()] if task.errors else [model.coef()]
        return np.concatenate([answer.iloc[: task.width] for answer in answers])

    yield fitted


def _r_family(task):
    return f"{task.report['family'].replace('gamma', 'Gamma')}('{task.link}')"


def fixest(task, r):
    has_family = task.family not in ("tweedie", "multinomial")
    if not has_family or task.alpha or not task.can_be_dense:
        return
    frame = task.frame().assign(time=np.arange(len(task.y)))
    r("data <- list(); 0")
    for name, column in frame.items():
        is_category = name in task.job.categories
        values = r.vector(column.factorize(sort=True)[0] if is_category else column)
        kind = "factor" if is_category else "as.integer" if column.dtype == int else "c"
        r(f"data${name} <- {kind}({values}); 0")
    r("data <- as.data.frame(data); 0")
    kinds = {
        "cluster": f"~{task.job.options.get('cluster')}",
        "hac": f"NW({task.report['lags']}) ~ time",
        **{kind: repr(kind) for kind in ("hc1", "hc2", "hc3")},
    }
    arguments = [task.formula(), "data", f"vcov = {kinds.get(task.errors, repr('iid'))}"]
    if task.weights is not None:
        arguments.append("weights = ~w")
    if task.offset is not None:
        arguments.append("offset = ~o")
    function = "feols" if task.is_linear else "fenegbin" if task.family == "negbin" else "feglm"
    if function == "feglm":
        arguments.append(f"family = {_r_family(task)}")
    slopes = f"paste0('v', 0:{task.width - 1})"
    errors = f"se(model)[{slopes}]" if task.errors else "NULL"
    yield partial(
        r, f"model <- {function}({', '.join(arguments)}); c(coef(model)[{slopes}], {errors})"
    )


def glmnet(task, r):
    """It gets its matrix ready made."""
    if not task.alpha or task.size < 2 or task.family in ("tweedie", "multinomial", "negbin"):
        return
    X = task.matrix()
    if sparse.issparse(X) or task.job.container == "sparse":
        X = sparse.coo_array(X)
        rows, columns, values = map(r.vector, (X.row + 1, X.col + 1, X.data))
        r(f"X <- Matrix::sparseMatrix({rows}, {columns}, x = {values}, dims = c{X.shape}); 0")
    else:
        r(f"X <- matrix({r.vector(X.T)}, {len(X)}); 0")
    y, offset = task.y, task.offset
    if task.is_linear and offset is not None:
        y, offset = y - offset, None
    # Its least squares scales the response to unit variance, which changes the mix of the penalty.
    unit = np.cov(y, aweights=task.weights, ddof=0) ** 0.5 if task.is_linear else 1
    strength = task.l1_ratio / unit + 1 - task.l1_ratio
    alphas = task.alphas or [task.alpha]
    vectors = {"y": y / unit, "w": task.weights, "o": offset, "a": strength * np.array(alphas)}
    for name, values in vectors.items():
        r(f"{name} <- {'NULL' if values is None else r.vector(values)}; 0")
    is_compiled = task.is_linear or task.link == "logit" or task.family == "poisson"
    family = repr(task.family) if is_compiled else _r_family(task)
    response = "cbind(1 - y, y)" if task.link == "logit" else "y"
    mix = task.l1_ratio / unit / strength
    arguments = (
        f"X, {response}, family = {family}, weights = w, offset = o, lambda = a, alpha = {mix}"
    )
    fit = f"glmnet({arguments})"
    if task.alphas:
        fit = f"cv.glmnet({arguments}, nfolds = {FOLDS})$glmnet.fit"
    yield partial(r, f"{unit} * {fit}$beta[1:{task.width}, {alphas.index(task.alpha) + 1}]")


def contenders(task, r):
    """Each peer's name and calls. Descent meets only the peer that also does without a Hessian."""
    if "solver" in task.job.options:
        return {"scikit-learn": scikit_learn(task)}
    in_r = {"glmnet": glmnet(task, r), "fixest": fixest(task, r)} if r else {}
    return {
        "polars-ds": polars_ds_(task),
        **in_r,
        "scikit-learn": scikit_learn(task),
        "glum": glum_(task),
        "statsmodels": statsmodels(task),
        "pyfixest": pyfixest_(task),
    }
