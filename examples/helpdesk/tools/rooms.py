"""Meeting rooms, and their bookings in memory."""

import threading
from datetime import date, datetime, time, timedelta

from skill_md import SkillError, tool

SEATS = {"Leeds": {"Aire": 4, "Calder": 8, "Wharfe": 12}, "London": {"Thames": 6, "Fleet": 10}}
BOOKINGS: list[tuple[str, datetime, datetime, str]] = []
_booking = threading.Lock()


def free(office: str, day: date, start: time, length: timedelta, people: int) -> list[dict]:
    begins = datetime.combine(day, start)
    return [
        {"room": room, "seats": seats}
        for room, seats in SEATS.get(office, {}).items()
        if seats >= people and _is_free(room, begins, begins + length)
    ]


@tool(writes=True)
def book(employee: str, room: str, day: date, start: time, length: timedelta) -> dict:
    begins = datetime.combine(day, start)
    with _booking:
        if not _is_free(room, begins, begins + length):  # it was free when it was offered
            raise SkillError("ROOM_TAKEN")
        BOOKINGS.append((room, begins, begins + length, employee))
    return {"until": f"{begins + length:%H:%M}"}


def _is_free(room: str, begins: datetime, ends: datetime) -> bool:
    return not any(name == room and begins < until and since < ends for name, since, until, _ in BOOKINGS)
