"""Stacked bars by day, as rectangles for an SVG."""

import math
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

WIDTH, HEIGHT = 960, 190
_LEFT, _TOP, _FOOT = 48, 10, 24


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    series: str
    day: date
    value: int


class Chart(NamedTuple):
    """`levels` are the grid's values with their y, and `dates` the labelled days with their x."""

    bars: list[Bar]
    levels: list[tuple[float, float]]
    dates: list[tuple[date, float]]
    width: int = WIDTH
    height: int = HEIGHT
    left: int = _LEFT


def chart(days: Mapping[date, Mapping[str, int]]) -> Chart:
    """Each day maps series to values. Those below zero hang under the axis."""
    sums = [sum(v for v in each.values() if (v > 0) == up) for each in days.values() for up in (True, False)]
    high, low = max([1, *sums]), min([0, *sums])
    step = _round_step((high - low) / 4)
    levels = range(math.floor(low / step), math.ceil(high / step) + 1)
    scale, slot = (HEIGHT - _TOP - _FOOT) / ((len(levels) - 1) * step), (WIDTH - _LEFT - 16) / len(days)

    def y(value: float) -> float:
        return round(_TOP + (levels[-1] * step - value) * scale, 1)

    bars, dates, width = [], [], min(slot * 0.7, 48)
    for at, (day, values) in enumerate(days.items()):
        middle, ends = _LEFT + (at + 0.5) * slot, {True: 0, False: 0}
        for series, value in filter(lambda pair: pair[1], values.items()):
            start = ends[value > 0]
            ends[value > 0] += value
            top, height = y(max(start, start + value)), round(abs(value) * scale, 1)
            bars.append(Bar(round(middle - width / 2, 1), top, round(width, 1), height, series, day, value))
        if (len(days) - 1 - at) % math.ceil(len(days) / 10) == 0:
            dates.append((day, round(middle, 1)))
    return Chart(bars, [(level * step, y(level * step)) for level in levels], dates)


def _round_step(least: float) -> int:
    power = int(10 ** math.floor(math.log10(max(least, 1))))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least)
