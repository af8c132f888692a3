"""Kills every process of xtrace at a random moment, over and over. Each target must run on."""
