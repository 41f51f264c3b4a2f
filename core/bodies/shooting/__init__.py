"""Back-propagation through a ball's bounces, by multiple shooting.

A replay takes a ball's events one after another. Here the state at each event is kept, as a node,
and one batched step takes them all at once, each with its nudges. That checks every arc against the
set, and gives every event's Jacobian.
"""
