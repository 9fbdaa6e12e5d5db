"""Metrics and reports. Records and answers give a `Tally`; tallies add up; their sum gives a `Report`."""
