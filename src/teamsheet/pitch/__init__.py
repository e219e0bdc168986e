"""From pixels to metres: pitches, cameras that pan, tilt and zoom, and how the players move."""
