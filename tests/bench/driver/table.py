"""The results, a row for each job and peer."""

from dataclasses import dataclass

from bench.driver.measure import Measurement
from bench.driver.model import Job, Peer

HEADER = ["Job", "Time", "Peak RSS", "Floor", "Peer", "Its time", "Its RSS", "Ratio", "Target"]
MISSED = " MISSED"


@dataclass(frozen=True)
class Outcome:
    job: Job
    own: Measurement
    floor: Measurement
    peers: list[tuple[Peer, Measurement]]


def _time(measured: Measurement) -> str:
    if measured.failure:
        return "no result"
    return f"{'> ' * measured.stopped}{measured.seconds:.3g} s"


def _memory(measured: Measurement) -> str:
    return "" if measured.megabytes is None else f"{measured.megabytes:.0f} MB"


def _limit(value: float | None, most: float | None) -> str:
    if value is None or most is None:
        return ""
    return f" (max {most:g}){MISSED * (value > most)}"


def _peer_cells(own: Measurement, peer: Peer, theirs: Measurement) -> list[str]:
    cells = [peer.name, _time(theirs), _memory(theirs)]
    target = f"{peer.target:g}x" if peer.target else ""
    if own.failure or own.stopped or theirs.failure:
        return [*cells, "", target]
    ratio = theirs.seconds / own.seconds
    if peer.target and ratio < peer.target:
        target += " not shown" if theirs.stopped else MISSED
    return [*cells, f"{'> ' * theirs.stopped}{ratio:.1f}x", target]


def rows_of(outcome: Outcome) -> list[list[str]]:
    job, own = outcome.job, outcome.own
    first = [job.name, _time(own) + _limit(own.seconds, job.most_seconds),
             _memory(own) + _limit(own.megabytes, job.most_megabytes), _time(outcome.floor)]
    peers = [_peer_cells(own, *pair) for pair in outcome.peers] or [[""] * 5]
    return [(first if index == 0 else [""] * 4) + cells for index, cells in enumerate(peers)]


def as_text(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def as_markdown(rows: list[list[str]]) -> str:
    header, *body = rows
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
                     for row in [header, ["---"] * len(header), *body])
