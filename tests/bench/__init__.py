"""Measures xtrace beside other tracers. docs/performance.md gives the method."""
