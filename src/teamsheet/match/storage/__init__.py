"""The match folder's manifest, lock and migrations."""
