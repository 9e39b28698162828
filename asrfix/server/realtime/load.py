"""Whether there is room for one more live call."""

import time
from collections import deque

MOST_LAG_S = 5.0
_RECENT_S, _MOST_BUSY_SHARE = 30.0, 0.8
_CALM_S = 10.0  # after the last late turn


class Load:
    """Used only on the event loop."""

    def __init__(self, most_calls: int) -> None:
        self.calls, self.late_turns, self._most_calls = 0, 0, most_calls
        self._late_until = 0.0
        self._work: deque[tuple[float, float]] = deque()  # when each piece ended, and how long it took

    def worked(self, seconds: float) -> None:
        self._work.append((now := time.monotonic(), seconds))
        while self._work[0][0] < now - _RECENT_S:
            self._work.popleft()

    def caught_up(self) -> None:
        self.late_turns, self._late_until = self.late_turns - 1, time.monotonic() + _CALM_S

    @property
    def is_behind(self) -> bool:
        return bool(self.calls) and (self.late_turns > 0 or time.monotonic() < self._late_until)

    @property
    def has_room(self) -> bool:
        since = time.monotonic() - _RECENT_S
        busy_share = sum(seconds for end, seconds in self._work if end > since) / _RECENT_S
        would_be_busy = self.calls and busy_share * (self.calls + 1) / self.calls > _MOST_BUSY_SHARE
        return self.calls < self._most_calls and not (self.is_behind or would_be_busy)
