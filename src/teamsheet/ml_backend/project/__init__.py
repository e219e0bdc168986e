"""Keeping a match's Label Studio project in sync with the match's history."""
