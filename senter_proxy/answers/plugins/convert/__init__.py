"""Unit conversion, through pint. It calls no service."""
