"""Many copies of a body, which leave an emitter one after another."""
