"""Where jobs run: on this machine's cores, on a Dask cluster, or in a child process."""
