"""From what a file holds to a `Clip`: its clock, people, names, unit and axes."""
