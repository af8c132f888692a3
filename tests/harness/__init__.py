"""What the tests, the benchmark and the soak share. docs/testing.md is the guide."""
