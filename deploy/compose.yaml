# Open WebUI, then senter-proxy, then Ollama. docs/install.md has the steps.
name: senter

services:
  senter-proxy:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      SENTER_UPSTREAM: http://ollama:11434/v1
      SENTER_CLIENT_KEYS: ${SENTER_CLIENT_KEY:?set it in deploy/.env; `openssl rand -hex 24` makes one}
      SENTER_ADMIN_TOKEN: ${SENTER_ADMIN_TOKEN:?set it in deploy/.env; `openssl rand -hex 24` makes one}
    ports: ["127.0.0.1:11500:11500"]
    volumes: ["senter:/data"]
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m # for open requests, and then for the notebook
    restart: unless-stopped

  open-webui:
    image: ghcr.io/open-webui/open-webui:main
    environment:
      OPENAI_API_BASE_URL: http://senter-proxy:11500/v1
      OPENAI_API_KEY: ${SENTER_CLIENT_KEY}
      ENABLE_OLLAMA_API: "false" # or its chats could go round the proxy
      ENABLE_FORWARD_USER_INFO_HEADERS: "true" # a notebook for each person
      WEBUI_SECRET_KEY_FILE: /app/backend/data/.webui_secret_key # so that logins outlast an upgrade
    ports: ["127.0.0.1:3000:8080"]
    volumes: ["open-webui:/app/backend/data"]
    depends_on:
      senter-proxy: {condition: service_healthy}
    restart: unless-stopped

  # It asks for no key, so it has no published port.
  ollama:
    image: ollama/ollama
    environment:
      OLLAMA_CONTEXT_LENGTH: "16384"
    volumes: ["ollama:/root/.ollama"]
    healthcheck:
      test: [CMD, ollama, list]
      interval: 5s
    restart: unless-stopped

  pull-model:
    image: ollama/ollama
    command: [pull, "${OLLAMA_MODEL:-qwen3:4b}"]
    environment:
      OLLAMA_HOST: ollama:11434
    depends_on:
      ollama: {condition: service_healthy}

volumes:
  senter:
  open-webui:
  ollama:
