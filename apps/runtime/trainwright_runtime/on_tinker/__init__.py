"""A runtime that serves only policies, on Tinker. It runs in a venv of its own, with no PyTorch."""
