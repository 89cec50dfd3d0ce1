"""From a commit or a line of code to the conversation behind it."""
