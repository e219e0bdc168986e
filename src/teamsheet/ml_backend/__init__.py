"""The Flask backend, its synchronisation with Label Studio, and the embedded Label Studio.

This file imports nothing, so that `status` and the embedded server's process can import single modules without loading
torch.
"""
