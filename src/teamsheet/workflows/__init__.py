"""The commands' work, where it needs several packages. Each module imports only what it needs, to start quickly."""
