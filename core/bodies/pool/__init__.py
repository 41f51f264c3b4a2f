"""Trick shots by backward cone search: sections 5.3 and 5.4 of Barzel, Hughes and Wood.

Points and directions on the table are complex numbers.
"""
