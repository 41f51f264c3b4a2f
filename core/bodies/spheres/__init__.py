"""The exact engine for spheres: from event to event, with closed forms between."""
