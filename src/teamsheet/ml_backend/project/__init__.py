"""Keeping a match's Label Studio project in step with its history."""
