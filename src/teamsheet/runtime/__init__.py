"""Running networks on this machine: devices, threads, downloaded weights, PyTorch and OpenVINO."""
