"""This machine: the config file, our folders, locks, and the files beside a database."""
