"""Calls that are found by watching what strace prints, with no help from xtrace's descriptions."""
