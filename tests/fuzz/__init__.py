"""Runs the libFuzzer targets in this folder."""
