"""Pour: many copies of a body, from an emitter."""
