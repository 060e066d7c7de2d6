"""`senter-proxy init`: a first policy, from what this machine has."""
