"""Runs tests and commands on Debian's kernel, in QEMU. docs/testing.md shows how to use it."""
