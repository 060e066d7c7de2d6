"""Arithmetic, parsed and computed exactly. It calls no service."""
