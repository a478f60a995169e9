"""One module a family of views: their columns, and the task lists that render them."""
