"""Lists of independent tasks, who runs them, and what they share: a budget, a tally, a shuffle."""
