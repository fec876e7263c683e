"""Matches any regex in linear time: a Pike VM that remembers its steps.

It follows every way to match at once, as threads in order of preference. Two threads that reach the same
instruction have the same future, so only the first goes on. See https://swtch.com/~rsc/regexp/regexp2.html.
"""

import re
from itertools import chain
from typing import NamedTuple, TypeAlias

from clinker_engine.values.regex import tree

_MOST_REMEMBERED_THREADS = 50_000
_ANY_TEXT = tree.Repeat(tree.Characters(-1), 0, None, True)


class _Take(NamedTuple):
    members: int
    then: int


class _Test(NamedTuple):
    assertion: re.Pattern[str]
    then: int


class _Save(NamedTuple):
    """Notes the position. Group `n` starts in slot `2n` and ends in the next."""

    slot: int
    then: int


# A list forks to each of its places in turn, and None is a match.
_Instruction: TypeAlias = _Take | _Test | _Save | list[int] | None
# Which thread of the step before a thread comes from, and the slots that it saved on the way.
_Origin: TypeAlias = tuple[int, tuple[int, ...]]


class _State(NamedTuple):
    """The threads at a position, the character before it, and the steps from here that are known."""

    threads: tuple[int, ...]
    before: str
    steps: dict[str, "_Step"]


class _Step(NamedTuple):
    state: _State
    origins: list[_Origin]
    match: _Origin | None


class Automaton:
    def __init__(self, node: tree.RegexNode) -> None:
        self._program: list[_Instruction] = [None]
        self._looks_behind = False
        whole = tree.Capture(0, node)
        self._entry = self._compile(whole if tree.is_anchored(node) else tree.sequence(_ANY_TEXT, whole), 0)
        self._states: dict[tuple[tuple[int, ...], str], _State] = {}
        self._remembered = 0

    def matches(self, text: str) -> bool:
        state = self._state((self._entry,), "")
        for char in chain(text, [""]):
            state, origins, match = state.steps.get(char) or self._step(state, char)
            if match or not origins:
                break
        return match is not None

    def capture(self, text: str, group: int) -> str | None:
        state, steps = self._state((self._entry,), ""), []
        for char in chain(text, [""]):
            steps.append(step := state.steps.get(char) or self._step(state, char))
            state = step.state
            if not state.threads:
                break
        # The last match is the preferred one. Its thread is followed back to where it last saved the group.
        thread = end = None
        for at in reversed(range(len(steps))):
            if origin := steps[at].match if thread is None else steps[at].origins[thread]:
                thread, slots = origin
                if end is None and 2 * group + 1 in slots:
                    end = at
                if 2 * group in slots:
                    return text[at:end]
        return None

    def _state(self, threads: tuple[int, ...], before: str) -> _State:
        key = threads, before
        return self._states.get(key) or self._states.setdefault(key, _State(threads, before, {}))

    def _step(self, state: _State, char: str) -> _Step:
        """Takes `char`, which is empty at the end of the text."""
        threads: dict[int, _Origin] = {}
        match, seen = None, set()
        waiting: list[tuple[int, int, tuple[int, ...]]] = [
            (place, thread, ()) for thread, place in enumerate(state.threads)
        ]
        waiting.reverse()
        while waiting and not match:
            place, thread, slots = waiting.pop()
            if place in seen:
                continue
            seen.add(place)
            match self._program[place]:
                case _Take(members, then) if char and members >> ord(char) & 1:
                    threads.setdefault(then, (thread, slots))
                case list(places):
                    waiting += [(then, thread, slots) for then in reversed(places)]
                case _Test(assertion, then) if assertion.match(state.before + char, len(state.before)):
                    waiting.append((then, thread, slots))
                case _Save(slot, then):
                    waiting.append((then, thread, (*slots, slot)))
                case None:
                    match = thread, slots
        self._remembered += len(threads) + 1
        if self._remembered > _MOST_REMEMBERED_THREADS:
            self._forget()
        after = self._state(tuple(threads), char if self._looks_behind else " ")
        step = state.steps[char] = _Step(after, list(threads.values()), match)
        return step

    def _forget(self) -> None:
        forgotten, self._states, self._remembered = self._states, {}, 0
        # States refer to each other in cycles, which only the collector would free.
        for state in list(forgotten.values()):
            state.steps.clear()

    def _add(self, instruction: _Instruction) -> int:
        self._program.append(instruction)
        return len(self._program) - 1

    def _compile(self, node: tree.RegexNode, then: int) -> int:
        """Adds instructions that match `node` and go on at `then`. Gives the place of the first."""
        match node:
            case tree.Characters():
                return self._add(_Take(node.members, then))
            case tree.Assertion():
                self._looks_behind |= node not in (tree.START, tree.END)
                return self._add(_Test(re.compile(node.regex), then))
            case tree.Sequence():
                for part in reversed(node.parts):
                    then = self._compile(part, then)
                return then
            case tree.Alternation():
                return self._add([self._compile(part, then) for part in node.parts])
            case tree.Capture():
                body = self._compile(node.body, self._add(_Save(2 * node.number + 1, then)))
                return self._add(_Save(2 * node.number, body))
            case tree.Repeat():
                return self._compile_repeat(node, then)

    def _compile_repeat(self, node: tree.Repeat, then: int) -> int:
        def fork(body: int) -> list[int]:
            return [then, body] if node.lazy else [body, then]

        start, required = then, node.least
        if node.most is None:
            loop = self._add([])
            start = self._compile(node.body, loop)
            self._program[loop] = fork(start)
            if required:
                required -= 1
            else:
                # As `(?:x+)?`, a body that matches nothing is still taken once.
                start = self._add(fork(start)) if tree.can_be_empty(node.body) else loop
        else:
            for _ in range(node.most - node.least):
                start = self._add(fork(self._compile(node.body, start)))
        for _ in range(required):
            start = self._compile(node.body, start)
        return start
