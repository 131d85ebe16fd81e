"""Runs a sandbox class of NeMo Gym, Harbor or Inspect as a wfcore provider."""
