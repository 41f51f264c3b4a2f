"""A take stores its notes as sentences. These phrases are how the panel knows some of them."""

import re

# Stored takes hold these words, so they never change.
ADD_A_FLOOR = "Add a floor, or drag its ring to where it must stop"
NO_COLLIDER = "has no collider to hit"


def names_in(note: str) -> list[str]:
    """Returns the objects that a note quotes. It is about the first."""
    return re.findall(r"(?<!\w)'(.+?)'(?!\w)", note)
