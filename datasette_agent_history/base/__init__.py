"""What every reading is built on: an opened history, capabilities, parameters, ids and formatting."""
