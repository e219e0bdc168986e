"""The HTTP server that Label Studio calls, and each match while it is served."""
