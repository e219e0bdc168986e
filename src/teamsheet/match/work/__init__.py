"""What people did: the roster and the labels, kept as a history that is only ever added to."""
