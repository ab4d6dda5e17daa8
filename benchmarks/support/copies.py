"""Large leagues made quickly, from one member's weights under many ids."""

import shutil
from datetime import timedelta
from pathlib import Path

from c4league.league.card import CARD_FILE, Member


def copies_of(member: Member, folder: Path, count: int) -> list[Member]:
    """All but the first share its files, so they take no room."""
    copies: list[Member] = []
    for number in range(1, count + 1):
        changes = {"id": f"copy-v{number}", "run": "copy"}
        published = member.card.published + timedelta(seconds=number)
        card = member.card.model_copy(update=changes | {"published": published})
        (place := folder / card.id).mkdir(parents=True)
        for name in card.files:
            if copies:
                (place / name).hardlink_to(copies[0].folder / name)
            else:
                shutil.copy(member.folder / name, place)
        (place / CARD_FILE).write_text(card.model_dump_json())
        copies.append(Member(place, card))
    return copies
