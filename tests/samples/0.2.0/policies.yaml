upstream:
  url: http://127.0.0.1:37815/v1
upstreams:
  local: {url: "http://127.0.0.1:38199/v1", model: "qwen3:8b"}
  claude: {url: "http://127.0.0.1:33199/v1", format: messages}
dispatch:
  - {name: health, match: '\b(therapist|diagnosis)\b', to: local, private: true}
  - {name: claude-models, model: 'claude-*', to: claude}
budgets:
  - {name: monthly, limit: 0.002, per: month, each: owner, upstreams: [main], then: local}
  - {name: daily, limit: 5, per: day}
