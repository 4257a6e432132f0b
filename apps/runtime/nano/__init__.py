"""Pre-trains the nano models from the transcripts that packages/nano generates."""
