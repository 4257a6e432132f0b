"""Trainwright's tensor service: it serves chat completions, runs jobs and trains policies."""
