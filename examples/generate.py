"""Write the example files. They are generated from a seed, and describe no real thing or person."""

import csv
import math
import random
from pathlib import Path


def houses(generator):
    yield "id", "area", "rooms", "age", "town", "price"
    premiums = {"Ashby": 1.0, "Brook": 1.2, "Crest": 1.45}
    for number in range(1, 241):
        area, age = round(generator.triangular(35, 240, 85)), generator.randrange(80)
        rooms, town = (
            max(1, round(area / 30 + generator.gauss(0, 0.7))),
            generator.choice(list(premiums)),
        )
        price = (40 + 2.9 * area - 0.004 * area**2 - 0.5 * age) * premiums[town]
        price = round(price * math.exp(generator.gauss(0, 0.07)), 1)
        yield f"H{number:03}", area, rooms, "" if number % 80 == 7 else age, town, price


def logarithm(generator):
    yield "x", "y"
    for step in range(2, 102):
        yield step / 2, round(math.log(step / 2) + generator.gauss(0, 0.1), 3)


def exams(generator):
    yield "hours", "sleep", "passed"
    for _ in range(200):
        hours, sleep = round(generator.uniform(0, 20), 1), round(generator.gauss(7, 1), 1)
        chance = 1 / (1 + math.exp(-(0.4 * (hours - 9) + 0.7 * (sleep - 7))))
        yield hours, sleep, "yes" if generator.random() < chance else "no"


if __name__ == "__main__":
    for rows in (houses, logarithm, exams):
        with Path(__file__).with_name(f"{rows.__name__}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows(random.Random(1)))
