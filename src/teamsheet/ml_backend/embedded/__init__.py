"""The Label Studio that teamsheet starts by itself."""
