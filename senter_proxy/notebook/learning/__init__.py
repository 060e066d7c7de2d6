"""Understanding each stored message once, off the path of any request."""
