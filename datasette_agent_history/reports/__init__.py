"""The history at a glance: overview, health and status."""
