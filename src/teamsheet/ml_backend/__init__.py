"""The Flask backend, keeping in step with Label Studio, and the embedded server.

Nothing is imported here: `status` and the embedded server's own process use single modules and need no torch.
"""
