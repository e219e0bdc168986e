"""What every package needs: arrays, box geometry, atomic files, errors, progress and times."""
