"""Find the Throw: the release itself as something that Solve chooses.

An aim is a few more variations, scaled by the animator's limits and not by Variability. They are
never drawn: a world that does not list one is released as the settings say.
"""
