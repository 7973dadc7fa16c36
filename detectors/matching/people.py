"""From clips' embeddings to estimated people.

Clear real clips make the people. All others are then placed with one of them, or left out. A wrong
merge gives somebody another's label, so doubt always leaves clips apart.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from detectors.matching.linkage import Groups, Ints, Singles, link
from detectors.matching.quality import Grade

Bools = NDArray[np.bool_]

NOBODY = -1
GROUPING_VERSION = 2
"""Raise it when a change moves clips between people, so that stored ids are made again."""

# These are multiples of the merging distance.
STRICTER = 0.9
LOOSER = 1.2
LEAD = 0.05
"""How much nearer than the next person a clip's own must be."""
CLEAR_LEAD = 0.2
"""With such a lead a clip is placed as far out as `LOOSER`. A stranger is about as far from two."""


def _no_pairs() -> Ints:
    return np.empty((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Clips:
    embeddings: Singles
    grades: Ints
    fake: Bools
    given: Ints
    """The number of the face's given id, or `NOBODY`. The numbers run from 0 without a gap."""
    same: Ints = field(default_factory=_no_pairs)
    different: Ints = field(default_factory=_no_pairs)
    """Pairs of clips that somebody has decided on. They do not contradict each other."""

    @cached_property
    def seen(self) -> Bools:
        return self.grades > Grade.UNSEEN

    @cached_property
    def genuine(self) -> Bools:
        """The clips that may make people. In a set of fakes alone, the fakes have to."""
        return ~self.fake if not self.fake.all() else self.fake

    @cached_property
    def founders(self) -> Bools:
        """The clear real clips, and whatever there is of a given id that has none."""
        clear = self.genuine & (self.grades == Grade.CLEAR)
        lacking = (self.given != NOBODY) & ~np.isin(self.given, self.given[clear])
        founders: Bools = clear | (lacking & self.seen)
        return founders

    @cached_property
    def bonds(self) -> list[Ints]:
        """The sets of clips that were said to show one person."""
        bonded = DisjointSet(np.unique(self.same).tolist())
        for first, second in self.same.tolist():
            bonded.merge(first, second)
        return [np.array(sorted(subset)) for subset in bonded.subsets()]

    @cached_property
    def apart(self) -> Ints:
        """The pairs that differ, with all that follow from the bonds."""
        bond_of = {clip: bond.tolist() for bond in self.bonds for clip in bond.tolist()}
        pairs = [
            pair
            for first, second in self.different.tolist()
            for pair in product(bond_of.get(first, [first]), bond_of.get(second, [second]))
        ]
        return np.array(pairs, dtype=np.int64).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class People:
    """Each clip's person as a number, or `NOBODY`. A given id keeps its number."""

    numbers: Ints
    core: Bools
    """The clips that stand for their person."""

    def groups(self, clips: Clips) -> tuple[Ints, Groups]:
        """Give the numbers of the people who were seen, and where each lies."""
        numbers, labels = np.unique(self.numbers[self.core], return_inverse=True)
        return numbers, Groups.of(clips.embeddings[self.core], labels)


@dataclass(frozen=True, eq=False)
class Estimate:
    stricter: People
    usual: People
    looser: People


def estimate_people(clips: Clips, distance: float) -> Estimate:
    """Group clips at this distance, and at a stricter and a looser one."""
    rows = np.flatnonzero(clips.founders)
    given = clips.given[rows]
    labels = np.unique(np.where(given == NOBODY, -1 - rows, given), return_inverse=True)[1]
    found = []
    for reach in (STRICTER * distance, distance, LOOSER * distance):
        # Each goes on from the last, since only the first pass over a large set is long.
        labels = _linked(clips, rows, labels, reach)
        founded = _honouring_bonds(clips, _numbered(clips, rows, labels))
        people = _with_faint_people(clips, People(founded, clips.founders), reach)
        people = People(_honouring_bonds(clips, people.numbers), people.core)
        people = _placed(clips, people, reach, boldly=reach > distance)
        found.append(People(_with_loose_bonds(clips, people.numbers), people.core))
    return Estimate(*found)


def _linked(clips: Clips, rows: Ints, labels: Ints, distance: float) -> Ints:
    if len(rows) == 0:
        return labels
    apart = np.searchsorted(rows, clips.apart[np.isin(clips.apart, rows).all(axis=1)])
    named = np.flatnonzero(clips.given[rows] != NOBODY)
    return link(clips.embeddings[rows], labels, distance, apart, named)


def _numbered(clips: Clips, rows: Ints, labels: Ints) -> Ints:
    """Give every clip its person so far. A group that holds a given id takes that id's number."""
    named = clips.given[rows] != NOBODY
    number_of = np.arange(len(rows)) + clips.given.max() + 1
    number_of[labels[named]] = clips.given[rows][named]
    numbers = clips.given.copy()
    numbers[rows] = number_of[labels]
    return numbers


def _honouring_bonds(clips: Clips, numbers: Ints) -> Ints:
    """Merge the people of each bond. Where that would undo a decision, move only its clips."""
    numbers = numbers.copy()
    last_given = clips.given.max()
    for bond in clips.bonds:
        theirs = np.setdiff1d(numbers[bond], [NOBODY])
        if len(theirs) == 0:
            continue
        members = np.isin(numbers, theirs)
        members[bond] = True
        if (theirs <= last_given).sum() > 1 or members[clips.apart].all(axis=1).any():
            own = clips.given[bond].max()
            numbers[bond] = _host(clips, numbers, bond) if own == NOBODY else own
        else:
            numbers[members] = theirs[0]
    return numbers


def _host(clips: Clips, numbers: Ints, bond: Ints) -> int:
    """Choose the largest of a bond's people that may take all its clips, or else a new person."""
    theirs = np.setdiff1d(numbers[bond], [NOBODY]).tolist()
    for person in sorted(theirs, key=lambda each: -np.count_nonzero(numbers == each)):
        members = numbers == person
        members[bond] = True
        if person > clips.given.max() and not members[clips.apart].all(axis=1).any():
            return int(person)
    return int(numbers.max()) + 1


def _with_loose_bonds(clips: Clips, numbers: Ints) -> Ints:
    """Give the clips of each bond one person, where they were placed one by one or not at all."""
    numbers = numbers.copy()
    for bond in clips.bonds:
        theirs = np.setdiff1d(numbers[bond], [NOBODY])
        members = np.isin(numbers, theirs)
        members[bond] = True
        is_clear = len(theirs) == 1 and not members[clips.apart].all(axis=1).any()
        numbers[bond] = theirs[0] if is_clear else numbers.max() + 1
    return numbers


def _with_faint_people(clips: Clips, people: People, distance: float) -> People:
    """Make people of the faint clips that are like nobody so far."""
    rows = np.flatnonzero(
        clips.genuine & (clips.grades == Grade.FAINT) & (people.numbers == NOBODY)
    )
    if len(rows) and people.core.any():
        _, distances = Groups.each_alone(clips.embeddings[rows]).nearest(people.groups(clips)[1], 1)
        rows = rows[distances[:, 0] > LOOSER * distance]
    numbers, core = people.numbers.copy(), people.core.copy()
    labels = _linked(clips, rows, np.arange(len(rows)), STRICTER * distance)
    numbers[rows] = labels + numbers.max() + 1
    core[rows] = True
    return People(numbers, core)


def _placed(clips: Clips, people: People, distance: float, *, boldly: bool) -> People:
    """Give each remaining clip the nearest person, if that one is near and has no rival."""
    rows = np.flatnonzero(clips.seen & (people.numbers == NOBODY))
    if len(rows) == 0 or not people.core.any():
        return people
    known, groups = people.groups(clips)
    nearest, distances = Groups.each_alone(clips.embeddings[rows]).nearest(groups, 2)
    reach = distances[:, 0] / distance
    # With one person there is no rival, and so no evidence of a clear lead either.
    lead = distances[:, 1] / distance - reach if len(groups) > 1 else np.full(len(rows), LEAD)
    is_poor = clips.grades[rows] == Grade.POOR
    near = (reach <= 1) & (lead >= np.where(is_poor, CLEAR_LEAD, LEAD))
    fits = near | ((reach <= LOOSER) & (boldly | (~is_poor & (lead >= CLEAR_LEAD))))
    numbers = people.numbers.copy()
    numbers[rows[fits]] = known[nearest[fits, 0]]
    refused = clips.apart[numbers[clips.apart[:, 0]] == numbers[clips.apart[:, 1]]]
    numbers[np.intersect1d(refused, rows)] = NOBODY
    return People(numbers, people.core)
