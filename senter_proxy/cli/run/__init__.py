"""`senter-proxy run`: one program, with the proxy in front of it for as long as it lasts."""
