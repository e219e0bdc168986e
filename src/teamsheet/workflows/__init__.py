"""What spans rooms. Each module imports only what it needs, so that quick commands stay quick."""
