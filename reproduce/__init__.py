"""The figures of Feinauer and Lucibello (arXiv:2012.06625), remade with numba_ebm."""
