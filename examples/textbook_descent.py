"""Gradient descent as a textbook writes it, with Matrix, beside what purereg's solver gives."""

import csv
from pathlib import Path

import purereg
from purereg import Matrix

RATE, ITERATIONS = 0.5, 500

with Path(__file__).with_name("houses.csv").open() as file:
    houses = list(csv.DictReader(file))
inputs = Matrix([[house["area"], house["rooms"]] for house in houses])
y = Matrix([float(house["price"]) for house in houses])

normalized, means, ranges = purereg.normalize(inputs)
X, n = Matrix([[1, *row] for row in normalized]), len(y)

beta = Matrix.zeros(3)
for _ in range(ITERATIONS):
    prediction = X @ beta
    error = prediction - y
    gradient = X.T @ error / n
    step = RATE * gradient
    beta = beta - step

slopes = beta[1:] / Matrix(ranges)
intercept = beta[0, 0] - (Matrix(means).T @ slopes)[0, 0]
model = purereg.fit_arrays(inputs, y, solver="gd", learning_rate=RATE, iterations=ITERATIONS)
print("by hand:", intercept, *slopes.column())
print("purereg:", *model.coefficients.values())
