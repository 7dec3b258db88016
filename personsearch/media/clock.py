"""One steady clock for broadcast streams, whose time stamps start again or jump where captures were joined."""

from __future__ import annotations  # Packet is generic only in PyAV's type stubs

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from av.packet import Packet

BACK, AHEAD = 1.0, 10.0  # seconds from one packet to the next that mean a jump; FFmpeg too takes ten for one


@dataclass
class Clock:
    """Times are seconds, by the stamps of the file's first stretch. Places are bytes into the file."""

    places: list[int] = field(default_factory=list)  # of the leading stream's key frames
    times: list[float] = field(default_factory=list)
    stretches: list[int] = field(default_factory=lambda: [0])  # where each run of steady stamps starts
    shifts: list[float] = field(default_factory=lambda: [0.0])  # and what is added to them

    @classmethod
    def of(cls, packets: Iterable[Packet[Any]]) -> Clock:
        """From every packet of the leading stream."""
        clock, last, step = cls(), None, 0.0
        for packet in packets:
            if packet.dts is None or packet.pos is None:
                continue
            stamp = float(packet.dts * packet.time_base)
            if last is not None and not -BACK < stamp - last < AHEAD:
                clock.stretches.append(packet.pos)
                clock.shifts.append(clock.shifts[-1] + last + step - stamp)
            elif last is not None and stamp > last:
                step = stamp - last
            last, time = stamp, stamp + clock.shifts[-1]
            if packet.is_keyframe and (not clock.times or time > clock.times[-1] + 0.2):
                clock.places.append(packet.pos)
                clock.times.append(time)
        return clock

    @property
    def jumps(self) -> bool:
        return len(self.shifts) > 1 and bool(self.times)

    def place_before(self, time: float) -> int:
        """Where to start reading, early enough for the other streams, which are stored a little apart."""
        return [0, *self.places][bisect(self.times, time - 1)]

    def steadied(self, packets: Iterable[Packet[Any]], place: int) -> Iterator[Packet[Any]]:
        """`packets`, read from `place` on, with new stamps."""
        stretch, last = dict[int, int](), dict[int, float]()
        for packet in packets:
            place, stream = packet.pos or place, packet.stream.index
            if (stamp := packet.pts if packet.dts is None else packet.dts) is not None:
                # Sound reaches a new stretch a little before the picture does, or after it.
                time, here = float(stamp * packet.time_base), bisect(self.stretches, place) - 1
                near = range(stretch.get(stream, max(0, here - 1)), min(here + 2, len(self.shifts)))
                expected = last.get(stream, self.times[max(0, bisect(self.places, place) - 1)])
                stretch[stream] = min(near, key=lambda at: abs(time + self.shifts[at] - expected))
                shift = self.shifts[stretch[stream]]
                last[stream], ticks = time + shift, round(shift / packet.time_base)
                packet.pts, packet.dts = (None if old is None else old + ticks for old in (packet.pts, packet.dts))
            yield packet
