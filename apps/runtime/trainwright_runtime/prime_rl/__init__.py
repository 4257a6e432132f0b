"""prime-rl as a job's trainer, and vLLM as its model's server. Both run from an install that is not ours."""
