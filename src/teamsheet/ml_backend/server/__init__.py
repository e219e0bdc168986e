"""The HTTP server that Label Studio calls, and the state of each match that it serves."""
