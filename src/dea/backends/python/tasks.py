"""Converts what dea's code in a program says of its tasks."""

from dea.api import Task, Wait, Waits
from dea.backends.debuggee import to_place
from dea.backends.python.messages import WaitsInfo


def to_waits(found: WaitsInfo) -> Waits:
    places = [(to_place(place), user) for place, user in found.places]
    tasks = [Task(**it._asdict(), place=places[it.stack][0], user=places[it.stack][1]) for it in found.tasks]
    return Waits(tasks, {id: Wait(*wait) for id, wait in found.by_id.items()})
