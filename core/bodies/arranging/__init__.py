"""Ends Here: from bodies laid out as they must end, to forward runs that end so."""
