"""Finds room for the labels of points, and for the notes along lines."""

import math
from collections.abc import Iterator, Sequence

from sassline.render.drawing.chart import PAPER, QUIET, Spot
from sassline.render.drawing.shapes import FONT, Box, Path, Text, rectangle, text_width

Segment = tuple[Spot, Spot]

_GAPS = (2, 10, 20, 32, 46)
_DIRECTIONS = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))
_ABOVE_LINE = 7


class Room:
    """What is already drawn inside the axes. Words never cover other words or markers."""

    def __init__(self, frame: Box, markers: Sequence[Box], lines: Sequence[Segment]) -> None:
        self._frame, self._markers, self._lines = frame, markers, list(lines)
        self._words: list[Box] = []

    def note(self, words: str, line: Segment) -> Text | None:
        """Along the line and above it, as near its start as there is room."""
        (x, y), (end_x, end_y) = line
        angle, length = math.atan2(y - end_y, end_x - x), text_width(words)
        along, up = math.cos(angle), math.sin(angle)

        def at(distance: float) -> Spot:
            return x + distance * along - _ABOVE_LINE * up, y - distance * up - _ABOVE_LINE * along

        for start in range(FONT, int(math.dist(*line) - length), FONT):
            letters = [square(at(start + step), FONT / 2) for step in range(0, math.ceil(length) + 1, FONT // 2)]
            if all(self._is_free(box) and not self._is_crossed(box) for box in letters):
                self._words += letters
                return Text(at(start), words, 1, QUIET, math.degrees(angle))
        return None

    def label(self, words: str, spot: Spot, radius: float, link: str) -> Iterator[Path | Text]:
        """As near its marker as it can be while off the lines; over them only for want of room."""
        chosen = None
        # Words that touch another marker, or whose leader runs through one, would seem to name that one.
        others = [box for box in self._markers if not _overlaps(square(spot, 0), [box])]
        for gap, text in _candidates(words, spot, radius):
            if not self._is_free(text.box) or _overlaps(_widened(text.box), others):
                continue
            # Above or below its marker, the words' own spot is in their middle.
            end = text.spot if text.side else (spot[0], min(max(spot[1], text.box[1]), text.box[3]))
            leader = (spot, end) if gap > _GAPS[0] else None
            if leader and any(_crosses(leader, box) for box in (*self._words, *others)):
                continue
            is_clear = not self._is_crossed(text.box)
            if is_clear or not chosen:
                chosen = text, leader, is_clear
            if is_clear:
                break
        if chosen:
            text, leader, is_clear = chosen
            self._words.append(_widened(text.box))
            if leader:
                self._lines.append(leader)
                yield Path(list(leader), QUIET, 0.4)
            if not is_clear:
                yield rectangle(text.box, PAPER)
            yield text._replace(link=link)

    def _is_free(self, box: Box) -> bool:
        left, top, right, bottom = self._frame
        is_inside = left <= box[0] and top <= box[1] and box[2] <= right and box[3] <= bottom
        return is_inside and not _overlaps(box, self._words) and not _overlaps(box, self._markers)

    def _is_crossed(self, box: Box) -> bool:
        return any(_crosses(line, box) for line in self._lines)


def square(centre: Spot, half: float) -> Box:
    return centre[0] - half, centre[1] - half, centre[0] + half, centre[1] + half


def _widened(box: Box) -> Box:
    left, top, right, bottom = box
    return left - FONT / 2, top - 1, right + FONT / 2, bottom + 1


def _candidates(words: str, spot: Spot, radius: float) -> Iterator[tuple[int, Text]]:
    for gap in _GAPS:
        for side, down in _DIRECTIONS:
            step = (radius + gap) / math.hypot(side, down)
            yield gap, Text((spot[0] + side * step, spot[1] + down * (step + FONT / 2)), words, side)


def _crosses(line: Segment, box: Box) -> bool:
    """Their bounds overlap, and the box has corners on both sides of the line."""
    (x, y), (end_x, end_y) = line
    if not _overlaps(box, [(min(x, end_x), min(y, end_y), max(x, end_x), max(y, end_y))]):
        return False
    sides = {(end_x - x) * (at_y - y) > (end_y - y) * (at_x - x) for at_x in box[::2] for at_y in box[1::2]}
    return len(sides) == 2


def _overlaps(box: Box, others: Sequence[Box]) -> bool:
    left, top, right, bottom = box
    return any(left < other[2] and other[0] < right and top < other[3] and other[1] < bottom for other in others)
