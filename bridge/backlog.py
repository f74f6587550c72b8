"""Estimates how long each peer's messages have been waiting, which ZeroMQ does not record."""


class BacklogClock:
    """A ROUTER serves its peers in turn, so a peer that misses a round had an empty queue."""

    def __init__(self) -> None:
        self._start_times: dict[bytes, float] = {}
        self._round_peers: set[bytes] = set()

    def record_message(self, peer: bytes, now: float) -> float:
        """Return the time since which the queue of `peer` has not been empty."""
        if peer in self._round_peers:
            self._start_times = {each: self._start_times[each] for each in self._round_peers}
            self._round_peers.clear()
        self._round_peers.add(peer)
        return self._start_times.setdefault(peer, now)

    def record_empty_socket(self) -> None:
        self._start_times.clear()
        self._round_peers.clear()
