"""Parallel jobs, on local threads or a Dask cluster."""
