"""What preprocessing found. All of it can be computed again from the video."""
