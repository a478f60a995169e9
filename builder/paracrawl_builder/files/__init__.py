"""Reading inputs and committing outputs, whatever they hold."""
