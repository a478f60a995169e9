"""Reading test sets, and giving their sentences contexts."""
