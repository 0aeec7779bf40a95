"""Kernels for NVIDIA GPUs, all in float32. Importing a module of this package imports CUDA."""
