# The container's policy, laid over the defaults. SENTER_UPSTREAM names the upstream.
# The proxy does not start until both of these variables are set.
access:
  client_keys_env: SENTER_CLIENT_KEYS
  admin_token_env: SENTER_ADMIN_TOKEN
