"""What `UpstreamClient` does to a request on its way out: credentials, proxy and connection."""
