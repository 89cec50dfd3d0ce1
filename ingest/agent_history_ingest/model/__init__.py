"""Rows, times, periods, errors and limits. Nothing here reads or writes."""
