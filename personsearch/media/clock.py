"""One steady clock for broadcast streams, whose time stamps start again or jump where captures were joined."""

from __future__ import annotations  # Packet is generic only in PyAV's type stubs

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from av.packet import Packet

BACK, AHEAD = 1.0, 10.0  # seconds from one packet to the next that mean a jump; FFmpeg too takes ten for one
_KEY_FRAME_SPACING = 0.2  # seconds; a key frame that follows a listed one more closely is not listed
_INTERLEAVING = 1  # seconds that reading starts early, since the streams are stored a little apart


@dataclass
class Clock:
    """A file is made of stretches, in each of which the stamps are steady. A shift puts each after the one before.

    Times are seconds, by the stamps of the file's first stretch. Places are bytes into the file.
    """

    key_frame_places: list[int] = field(default_factory=list)  # in the leading stream
    key_frame_times: list[float] = field(default_factory=list)
    stretch_places: list[int] = field(default_factory=lambda: [0])  # where each stretch starts
    shifts: list[float] = field(default_factory=lambda: [0.0])  # the seconds that are added to its stamps

    @classmethod
    def from_packets(cls, packets: Iterable[Packet[Any]]) -> Clock:
        """From every packet of the leading stream."""
        clock = cls()
        previous_stamp = None
        step = 0.0  # seconds between the latest two packets that had no jump between them
        for packet in packets:
            if packet.dts is None or packet.pos is None:
                continue
            stamp = float(packet.dts * packet.time_base)
            if previous_stamp is not None:
                if not -BACK < stamp - previous_stamp < AHEAD:
                    expected_time = clock.shifts[-1] + previous_stamp + step
                    clock.stretch_places.append(packet.pos)
                    clock.shifts.append(expected_time - stamp)
                elif stamp > previous_stamp:
                    step = stamp - previous_stamp
            if packet.is_keyframe:
                clock._add_key_frame(packet.pos, stamp + clock.shifts[-1])
            previous_stamp = stamp
        return clock

    @property
    def jumps(self) -> bool:
        return len(self.shifts) > 1 and bool(self.key_frame_times)

    def place_before(self, time: float) -> int:
        """Where to start reading, early enough for every stream."""
        earlier_key_frames = bisect(self.key_frame_times, time - _INTERLEAVING)
        return self.key_frame_places[earlier_key_frames - 1] if earlier_key_frames else 0

    def steadied(self, packets: Iterable[Packet[Any]], place: int) -> Iterator[Packet[Any]]:
        """`packets`, read from `place` on, with new stamps."""
        latest_stretch: dict[int, int] = {}  # by stream
        latest_time: dict[int, float] = {}
        for packet in packets:
            place = packet.pos or place
            stream = packet.stream.index
            ticks = packet.pts if packet.dts is None else packet.dts
            if ticks is not None:
                stamp = float(ticks * packet.time_base)
                expected_time = latest_time.get(stream, self._key_frame_time(place))
                candidates = self._stretches_near(place, latest_stretch.get(stream))
                stretch = min(candidates, key=lambda candidate: abs(stamp + self.shifts[candidate] - expected_time))
                latest_stretch[stream] = stretch
                latest_time[stream] = stamp + self.shifts[stretch]
                _shift_stamps(packet, self.shifts[stretch])
            yield packet

    def _add_key_frame(self, place: int, time: float) -> None:
        if not self.key_frame_times or time > self.key_frame_times[-1] + _KEY_FRAME_SPACING:
            self.key_frame_places.append(place)
            self.key_frame_times.append(time)

    def _key_frame_time(self, place: int) -> float:
        """The time of the last key frame up to `place`, or else of the first."""
        return self.key_frame_times[max(0, bisect(self.key_frame_places, place) - 1)]

    def _stretches_near(self, place: int, reached: int | None) -> range:
        """The stretches that a packet at `place` may belong to, if its stream has `reached` one already.

        Sound reaches a new stretch a little before the picture does, or after it. No stream goes back.
        """
        current = bisect(self.stretch_places, place) - 1
        first = max(0, current - 1) if reached is None else reached
        last = min(current + 1, len(self.shifts) - 1)
        return range(first, last + 1)


def _shift_stamps(packet: Packet[Any], seconds: float) -> None:
    ticks = round(seconds / packet.time_base)
    if packet.pts is not None:
        packet.pts += ticks
    if packet.dts is not None:
        packet.dts += ticks
