"""Linking faces into people, and choosing one of them.

A face that stays in place through one unbroken shot is one person, however it turns. Across a cut,
a fade or a long absence, only a close likeness joins two faces.
"""

from dataclasses import dataclass, field

import numpy as np

from .detector import area, overlap, square
from .finding import Face, Shot
from .looks import distance

ALIKE = 0.1  # of the 66 pairs of real people in the tests, the closest are 0.12 apart
NEARLY_THE_SAME = 0.08
UNLIKE, RECOLOURED = 0.18, 0.1  # a look and a palette that both change so much show a fade to someone else
RECENT_SECONDS = 1.0
COVERED_SECONDS = 3.0
REACH = 1.0  # the margin around a face in which it is sought next
LEAST_SECONDS = 1.0  # for which a stranger must show alone. Less is more often a half-hidden face
SIGHTED_WITHIN_SECONDS, SIGHTED_OVERLAP = 0.2, 0.5


@dataclass(eq=False)
class Person:
    faces: dict[Shot, Face] = field(default_factory=dict)

    @property
    def looks(self) -> list[np.ndarray]:
        return [face.look for face in self.faces.values()]

    @property
    def prominence(self) -> float:
        return sum(area(face.box) for face in self.faces.values())

    def is_seen_with(self, other: Person) -> bool:
        return not self.faces.keys().isdisjoint(other.faces.keys())


def link(shots: list[Shot]) -> list[Person]:
    """Sort the faces of a video's shots, which are in order of time, into people."""
    people = _unbroken_runs(shots)
    while len(joined := _joined_by_likeness(people)) < len(people):
        people = joined
    return people


def choose(people: list[Person], step: float) -> tuple[Person, list[Person]]:
    """Give the person who is seen most and largest, and the others who are surely there."""
    chosen = max(people, key=lambda person: person.prominence, default=Person())
    others = []
    for person in people:
        sure = sum(face.sure for face in person.faces.values())
        if person is not chosen and sure and (person.is_seen_with(chosen) or sure * step >= LEAST_SECONDS):
            others.append(person)
    return chosen, others


def sighted(people: list[Person], sightings: list[tuple[float, list[int]]]) -> tuple[Person, list[Person]]:
    """Make one person of those who are mostly where somebody was sighted, and give the others too."""
    times, chosen, others = np.array([time for time, _ in sightings]), Person(), []

    def is_sighted(shot: Shot, face: Face) -> bool:
        near = np.flatnonzero(np.abs(times - shot.time) <= SIGHTED_WITHIN_SECONDS)
        nearest = sorted(near, key=lambda place: abs(times[place] - shot.time))[:1]
        return any(overlap(face.box, np.array(sightings[place][1])) >= SIGHTED_OVERLAP for place in nearest)

    for person in people:
        hits = sum(is_sighted(*each) for each in person.faces.items())
        if hits > max(len(person.faces) / 2, 1) and not person.is_seen_with(chosen):
            chosen.faces |= person.faces
        else:
            others.append(person)
    return chosen, others


def _unbroken_runs(shots: list[Shot]) -> list[Person]:
    runs: list[Person] = []
    recent: dict[Person, list[tuple[float, Face]]] = {}  # the last faces of each run that may go on
    cut_off: set[Person] = set()  # those that a cut has followed
    for shot in shots:
        cut_off |= {run for run, faces in recent.items() if shot.has_cut_at(faces[-1][1].box)}
        pairs = [
            (_fit(faces, face, run in cut_off), run, face)
            for run, faces in recent.items()
            for face in shot.faces
        ]
        owners: dict[Face, Person] = {}
        for fit, run, face in sorted(pairs, key=lambda pair: -pair[0]):
            if fit and face not in owners and run not in owners.values():
                owners[face] = run
        for face in shot.faces:
            if face not in owners:
                runs.append(owners.setdefault(face, Person()))
            run = owners[face]
            run.faces[shot] = face
            cut_off.discard(run)
            kept = [(time, each) for time, each in recent.get(run, []) if shot.time - time < RECENT_SECONDS]
            recent[run] = [*kept, (shot.time, face)]
        recent = {run: faces for run, faces in recent.items() if shot.time - faces[-1][0] < COVERED_SECONDS}
    return runs


def _fit(recent: list[tuple[float, Face]], face: Face, after_a_cut: bool) -> float:
    """Rate how well a face goes on from a run's last ones. 0 is not at all."""
    earlier, last = recent[0][1], recent[-1][1]
    if after_a_cut and distance([last.look], [face.look]) > NEARLY_THE_SAME:
        return 0.0
    recoloured = np.abs(earlier.palette - face.palette).mean() > RECOLOURED
    if recoloured and distance([earlier.look], [face.look]) > UNLIKE:
        return 0.0
    return overlap(square(last.box, REACH), square(face.box, REACH))


def _joined_by_likeness(parts: list[Person]) -> list[Person]:
    """Join each part, from the longest down, to the person whom it is most like."""
    people: list[Person] = []
    for part in sorted(parts, key=lambda each: -len(each.faces)):
        looks = part.looks
        distances = {each: distance(each.looks, looks) for each in people if not each.is_seen_with(part)}
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest and distances[nearest] <= ALIKE:
            nearest.faces |= part.faces
        else:
            people.append(Person(dict(part.faces)))
    return people
