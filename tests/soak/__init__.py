"""Attaches to busy servers and leaves, over and over. No request may fail, and nothing may stay."""
