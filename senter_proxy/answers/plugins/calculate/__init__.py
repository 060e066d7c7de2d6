"""Arithmetic, percentages and bills, parsed and computed exactly. It calls no service."""
