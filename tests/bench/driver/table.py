"""The results: a row for each job and peer, or a grid of tasks and workloads."""

from bench.driver.measure import Measurement
from bench.driver.model import Peer
from bench.driver.runner import Outcome

Rows = list[list[str]]  # the header first

HEADER = ["Job", "Time", "Peak RSS", "Floor", "Peer", "Its time", "Ratio", "Target"]


def _time(measured: Measurement) -> str:
    if measured.failure:
        return "no result"
    return f"{'> ' * measured.stopped}{measured.seconds:.3g} s"


def _bold(text: str, missed: bool) -> str:
    return f"**{text}**" if missed else text


def _memory(megabytes: float | None, most: int | None) -> str:
    if megabytes is None:
        return ""
    text = f"{megabytes:.0f} MB"
    return f"{_bold(text, megabytes > most)} (max {most})" if most else text


def _ratio(own: Measurement, peer: Peer, theirs: Measurement) -> str:
    """In bold unless it shows that the target is met."""
    if own.failure or own.stopped or theirs.failure:
        return ""
    ratio = getattr(theirs, peer.measure) / getattr(own, peer.measure)
    return _bold(f"{'> ' * theirs.stopped}{ratio:.{1 + (ratio < 2)}f}x", ratio < peer.target)


def rows_of(outcomes: list[Outcome]) -> Rows:
    rows = [HEADER]
    for outcome in outcomes:
        job, own = outcome.job, outcome.own
        first = [job.name, _time(own), _memory(own.megabytes, job.most_megabytes),
                 _time(outcome.floor)]
        peers = [[peer.name, _time(theirs), _ratio(own, peer, theirs), f"{peer.target:g}x"]
                 for peer, theirs in outcome.peers] or [[""] * 4]
        if job.most_serial and own.serial:
            peers = [["its time on one thread", f"{own.serial * own.seconds:.3g} s",
                      _bold(f"{own.serial:.0%}", own.serial > job.most_serial),
                      f"{job.most_serial:.0%}"]]
        rows += [(first if index == 0 else [""] * 4) + cells for index, cells in enumerate(peers)]
    return rows


def _grid_cell(outcome: Outcome) -> str:
    """Against the peer whose target is hardest to meet."""
    peers = [pair for pair in outcome.peers if not pair[1].failure]
    if not peers:
        return _time(outcome.own)
    peer, theirs = min(peers, key=lambda pair: pair[1].seconds / pair[0].target)
    return f"{_time(outcome.own)}<br>{_ratio(outcome.own, peer, theirs)}"


def grid_of(outcomes: list[Outcome]) -> Rows:
    floors = {each.job.workload.name: _time(each.floor) for each in outcomes}
    rows = [["Task", *floors, "Peers"], ["floor", *floors.values(), ""]]
    for task in dict.fromkeys(each.job.task for each in outcomes):
        row = {each.job.workload.name: each for each in outcomes if each.job.task == task}
        peers = dict.fromkeys(peer.name for each in row.values() for peer, _ in each.peers)
        rows.append([task, *(_grid_cell(row[name]) if name in row else "" for name in floors),
                     ", ".join(peers)])
    return rows


def as_text(rows: Rows) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def as_markdown(rows: Rows) -> str:
    header, *body = rows
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
                     for row in [header, ["---"] * len(header), *body])
