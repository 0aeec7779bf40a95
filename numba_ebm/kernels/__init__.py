"""Compiled code: arrays in, arrays out, with no validation and no printing."""
