"""What a network's shapes say about its board. They never show the length of its line."""

from collections.abc import Sequence

from c4league.errors import BadRequest
from c4league.game.rules import LINES, SIDES, Rules
from c4league.nets.encodings import MOST_PLANES
from c4league.nets.graph_wrapping import Feed, feed_for
from c4league.nets.inputs import PUBLIC_LAYOUTS

Shape = Sequence[int | None]  # None is an axis of any size.


def checked_feed(rules: Rules, shape: Shape, columns: int | None, layout: str) -> Feed:
    """`columns` is how many moves the network scores, if that is known."""
    if feed := feed_for(rules, layout, shape):
        return feed
    has = f"the network's input has shape [{', '.join(str(size or 'B') for size in shape)}]"
    if fitting := [name for name in PUBLIC_LAYOUTS if feed_for(rules, name, shape)]:
        others = other_boards(rules, shape, columns, [layout])
        raise BadRequest(f"{has}, so it needs --layout {' or '.join(fitting)}{others}")
    for planes in range(1, MOST_PLANES + 1):
        if takes_planes(rules, planes, shape):
            raise BadRequest(
                f"{has}, so it needs a --layout of {planes} planes, such as planes="
                f"{'+'.join(['mover', 'opponent', *['zeros'] * planes][:planes])}"
                f"{other_boards(rules, shape, columns)}"
            )
    raise BadRequest(
        f"{has}, which no layout fits; after the batch, it must be {input_sizes(rules)}, flat or "
        f"as planes of {rules.rows} rows and {rules.columns} columns"
        f"{other_boards(rules, shape, columns)}"
    )


def input_sizes(rules: Rules) -> str:
    return f"{rules.cells} numbers for each plane"


def other_boards(
    rules: Rules, shape: Shape, columns: int | None, layouts: Sequence[str] = PUBLIC_LAYOUTS
) -> str:
    """The end of a refusal, which names the other sizes that fit. Empty if none does."""
    sizes = {(c, r) for c in SIDES for r in SIDES if columns in (None, c)}
    boards = [Rules(*size) for size in sorted(sizes - {(rules.columns, rules.rows)})]
    feeds = (feed_for(each, name, shape) for each in boards for name in layouts)
    fitting = [*dict.fromkeys(feed.rules for feed in feeds if feed and feed.encoding.name)]
    if not fitting or not any(shape[1:] or shape):
        return ""
    example = Rules(fitting[0].columns, fitting[0].rows, LINES[0])
    return (
        f". That is for the rules {rules}; its shapes would fit --rules "
        f"{' or '.join(map(str, fitting))}. They don't show the line's length, so give that too "
        f"unless it is 4, as in {example}"
    )


def takes_planes(rules: Rules, count: int, shape: Shape) -> bool:
    return feed_for(rules, "+".join(["ones"] * count), shape) is not None
