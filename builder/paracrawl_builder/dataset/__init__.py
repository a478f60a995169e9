"""A built dataset: planning and writing it, its card and report; loading it, the Hub, and exports."""
