"""Large bodies, kept from holding up the event loop. It knows no format."""
