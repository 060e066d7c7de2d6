# It serves many people on one key, and names them if ENABLE_FORWARD_USER_INFO_HEADERS is set.

clients:
  user_headers: [x-openwebui-user-id]
