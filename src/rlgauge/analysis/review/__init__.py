"""What a reviewer asks of a paper: its speed-ups, its claim, its baselines and its protocol."""
