"""Kernels for the CPU, on explicit SIMD vectors where speed depends on them."""
