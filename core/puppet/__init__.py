"""Planar puppets, after van de Panne and Lee, "Ski Stunt Simulator".

A point of the plane is a complex number: forward is real and up is imaginary. Angles are
anticlockwise, so a backflip is a positive turn.
"""
