"""Measures gathuni's routes beside OSRM's, and prints the tables of docs/maps.md.

It needs Go, and Python 3.12 with `pip install osrm-bindings==26.10.0`. The two sides take
turns on one thread, and each figure is the median processor time of the rounds.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import osrm

from prepare import prepare

PAIRS = 1000
MATRIX_SIDE = 100


class Gathuni:
    """A running copy of main.go."""

    def __init__(self, process: subprocess.Popen):
        self.process = process

    def ask(self, work: str, count: int = 1, **points) -> dict:
        print(json.dumps({"Work": work, "Count": count, **points}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


class Osrm:
    """OSRM's contraction hierarchy, asked for as much as gathuni returns."""

    def __init__(self, base: Path, starts: list[dict], ends: list[dict]):
        self.engine = osrm.OSRM(storage_config=str(base), algorithm="CH", use_shared_memory=False)
        starts, ends = ([(p["Lng"], p["Lat"]) for p in points] for points in (starts, ends))
        self.trips = [
            osrm.RouteParameters(coordinates=list(pair), overview="full", generate_hints=False)
            for pair in zip(starts, ends)
        ]
        self.table = osrm.TableParameters(
            coordinates=starts[:MATRIX_SIDE] + ends[:MATRIX_SIDE],
            sources=list(range(MATRIX_SIDE)),
            destinations=list(range(MATRIX_SIDE, 2 * MATRIX_SIDE)),
            annotations=["duration", "distance"],
            generate_hints=False,
        )

    def route(self, trip):
        try:
            return self.engine.Route(trip)
        except RuntimeError as error:
            if "NoRoute" not in str(error):
                raise
            return None

    def routes(self):
        for trip in self.trips:
            self.route(trip)

    def durations(self) -> list[float]:
        answers = map(self.route, self.trips)
        return [-1 if answer is None else answer["routes"][0]["duration"] for answer in answers]

    def matrix(self):
        self.engine.Table(self.table)


def timed(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def cached(path: Path, compute):
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def compare(ours: Gathuni, base: Path, steps: dict[str, float], rounds: int) -> tuple[list[str], list[str]]:
    """Returns one map's cells for the table of speed and for the table of answers."""
    load = statistics.median(ours.ask("load")["Seconds"] for _ in range(min(rounds, 3)))
    points = cached(base.parent / "points.json", lambda: ours.ask("points", 2 * PAIRS)["Points"])
    starts, ends = points[:PAIRS], points[PAIRS:]
    theirs = Osrm(base, starts, ends)

    our_times = ours.ask("routes", From=starts, To=ends)["Durations"]
    their_times = cached(base.parent / "durations.json", theirs.durations)
    ratios = [a / b for a, b in zip(our_times, their_times) if a > 0 and b > 0]
    deciles = statistics.quantiles(ratios, n=10)
    answers = [f"{statistics.median(ratios):.2f}", f"{deciles[0]:.2f} to {deciles[-1]:.2f}"]
    answers += [f"{sum(t >= 0 for t in times):,}" for times in (our_times, their_times)]

    ours.ask("one speed")  # the first change copies the costs
    samples = [
        (
            ours.ask("routes", 5, From=starts, To=ends)["Seconds"] / PAIRS,
            timed(theirs.routes) / PAIRS,
            ours.ask("matrix", 5, From=starts[:MATRIX_SIDE], To=ends[:MATRIX_SIDE])["Seconds"],
            timed(theirs.matrix),
            ours.ask("one speed", 500)["Seconds"],
            ours.ask("all speeds", 3)["Seconds"],
        )
        for _ in range(rounds)
    ]
    route, their_route, matrix, their_matrix, one, every = map(statistics.median, zip(*samples))
    their_load = steps["extract"] + steps["partition"] + steps["customize"]
    pairs = (route, their_route), (matrix, their_matrix), (load, their_load), (one, every)
    return [f"{show(a)} / {show(b)}: **{b / a:.1f}×**" for a, b in pairs], answers


def show(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def print_table(heads: list[str], rows: list[list[str]]):
    for row in [heads, ["---"] * len(heads), *rows]:
        print("|", " | ".join(row), "|")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps OSRM's files between runs")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("maps", type=Path, nargs="+")
    args = parser.parse_args()

    speed_rows, answer_rows = [], []
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "gathuni"
        subprocess.run(["go", "build", "-o", program, "."], cwd=Path(__file__).parent, check=True)
        for source in args.maps:
            base, steps = prepare(source, args.cache)
            with subprocess.Popen([program, source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
                speed, answers = compare(Gathuni(process), base, steps, args.rounds)
            speed_rows.append([base.stem, *speed])
            answer_rows.append([base.stem, *answers])
    print_table(["Map", "A route", "100 × 100 matrix", "File to first route", "One speed / all speeds"], speed_rows)
    print_table(["Map", "Median of our time / OSRM's", "Middle 80%", "Pairs routed", "By OSRM"], answer_rows)


if __name__ == "__main__":
    main()
