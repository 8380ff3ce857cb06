"""Joint names, axes and kinematics: the one place that finds a body's points."""
