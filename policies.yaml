# senter-proxy's settings. Your own file is laid over these defaults and may hold a single key.
# Saved edits apply to the next request. After a bad edit the last good policy stays, and the log
# and /health name the file, line and key.

# off:    relay everything untouched
# shadow: relay everything untouched, and log what would have been done
# canary: act on deterministic rules only, for a share of conversations
# active: act on rules and the model
mode: active
# canary and active answer in the upstream's place and store conversations on this machine.
# Unless this is true, they run as shadow. `senter-proxy mode` sets both keys.
acknowledged: true

canary:
  share: 0.25                # of conversations, from 0 to 1; the others run as shadow

upstream:                    # its name is `main`
  url: http://127.0.0.1:8080/v1   # --upstream, SENTER_UPSTREAM and INFERENCE_BASE_URL override it
  model: null                # a name to send in place of the client's, in canary and active
  api_key_env: null          # a variable that holds the key to send in place of the caller's
  forward_key: false         # under `upstreams`: send it the caller's key, which main always gets
  format: null               # chat, responses, messages or ollama; null: whichever the client sends
  fallback: []               # upstreams to try, in order, when this one cannot answer
  memory: true               # false: tell it nothing from other conversations
  prices: {}                 # its own, as in {input: 0, output: 0}, or by model as in `prices`
  # hermes-agent: its API server, which keeps a session for each conversation. auto: that, if the
  # model is named hermes-agent, the port is 8642, or a reply has shown it; otherwise plain.
  # anthropic: it caches only at cache_control marks, as is assumed for Messages and Claude models.
  kind: auto
  messages:                  # for Anthropic's format; with a url, nothing above applies to it
    url: null                # as in https://api.anthropic.com; null: the same upstream
    model: null
    api_key_env: null
  # Tools that the proxy offers to the upstream and runs itself. true: remember and
  # search_notebook, on every escalation. auto: search_notebook, once a history has been shortened.
  tools: auto
  json_schema: false         # true: have it constrain decision replies with response_format
  context_tokens: null       # the model's window; null: looked up by name, or learned from errors
  cache_seconds: null        # how long it keeps a prompt cached; null: by model, or else 300
  connect_timeout_s: 10
  idle_timeout_s: 600        # longest silence from the upstream; there is no total timeout

# More upstreams by name, each with the keys of `upstream`. `senter` names the local LLM. As in
#   local: {url: 'http://127.0.0.1:11434/v1', model: 'qwen3:8b', format: chat}
upstreams: {}

# Who takes what is not answered here. The first rule whose conditions all hold wins. As in
#   - {name: code, examples: [fix this stack trace, write a unit test], to: local}
# Conditions: model, owner, match, examples (with similarity), tier, housekeeping, attachments,
# min_tokens and max_tokens. With `private: true`, the conversation never goes anywhere else.
dispatch: []

# Caps on spending, at the upstreams' prices. As in
#   - {name: monthly, limit: 20, per: month, each: owner, upstreams: [main], then: local}
# per: day or month, in UTC. each: owner or all. then: an upstream, or refuse.
budgets: []

senter:
  timeout_ms: 500            # time to decide; after it the original request goes upstream
  confidence: 0.75           # the encoder's probability from which a turn counts as sure
  encoder: Xenova/all-MiniLM-L6-v2   # or a folder that holds a copy of that repository

  # The memory's models; each may be a folder too. The last two are downloaded when they are first
  # needed; null switches one off.
  tagger: cross-encoder/ms-marco-MiniLM-L6-v2   # reads English messages (91 MB)
  multilingual: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2   # all others (476 MB)
  reader: deepset/tinyroberta-squad2   # checks that a quotation answers the question (328 MB)
  unload_after_s: 300        # how long those three stay loaded while idle; null: for good

  # An optional local LLM: a GGUF file, a hub repository (owner/repo or owner/repo/file.gguf),
  # or the base URL of an OpenAI-compatible endpoint.
  llm: null
  aliases: [senter, senter-ohm-moe-32a8b, omnisenter-12b]   # model names that mean the local LLM
  private: false             # true: a conversation with an alias goes to no upstream, whatever fails
  direct: false              # let it answer simple questions; only for a model that you trust
  summaries: true            # let it write the running summaries of long conversations
  llm_timeout_s: 60          # longest wait for its next token
  gguf:
    threads: null            # null: half of the processors
    context_tokens: 8192
    gpu_layers: 0            # -1: all
  endpoint:
    model: senter            # the model name that the endpoint expects
    api_key_env: null
    media: []                # what it can read besides text: [image], [audio] or both

notebook:
  # The most that a turn gains from other conversations; 0: none. What earlier turns gained is sent
  # again, and counts against this at its cached price. Every turn may still have a quarter.
  memory_tokens: 1000
  profile_tokens: 300        # of those, for the profile, which goes with every conversation; 0: none
  learn: true                # false: keep only the facts that are taught
  # An LLM that adds and updates facts, in any language: `senter`, `main` or one of `upstreams`.
  # It is sent the person's new messages and the facts so far, and its cost counts as memory.
  writer: null
  writer_after_s: 300        # how long a conversation must rest before the writer reads it
  # owner:        an owner's conversations share one memory
  # conversation: each is kept apart; for an app that serves many people on one key
  # auto:         owner, but conversation where the proxy listens beyond loopback or database_url
  #               is set, and the request names no user
  scope: auto
  compact_every_hours: 24    # how often old moments fold into summaries; null: only by command
  retention_days: null       # erase moments older than this; facts and decisions stay
  # For replicas that share one notebook. A change to either needs a restart.
  database_url: null         # postgresql://user@host/name, with the extra [postgres]; null: SQLite
  chroma_url: null           # a Chroma server, such as http://host:8000; null: in the home folder

escalation:
  # The first rule that matches sends the turn upstream, before any local answer is considered.
  # A list here replaces this one, so copy the rules that you want to keep.
  #   match:     a regular expression, found anywhere, in any case; put it in 'single quotes'
  #   min_steps: the turn lists at least this many steps
  #   reply:     `decision` asks the upstream for a short decision with steps; default `prose`
  #   to:        the upstream that takes it; default: as `dispatch` says
  rules:
    - name: asked-by-name
      match: '\b(hermes|smart agent)\b'
    - name: advice
      match: '\b(best|optimal|recommended)\b.*\b(approach|method|way|strategy|workflow)\b'
      reply: decision
    - name: reasoning
      match: '\b(why|how (do|does|can|should)|explain|analy[sz]e|compare|evaluate)\b'
    - name: many-steps
      min_steps: 4

handoff:
  # auto:   when it is cheaper, the history would not fit, the notebook holds something relevant
  #         that the request lacks, or the rule asks for a decision
  # always: on every escalation; this can cost more, as it gives up the provider's prompt cache
  # never:  escalations go upstream untouched
  when: auto
  max_tokens: 30000          # the largest handoff document
  cache_marks: true          # add cache_control marks where the upstream needs them and has none
  # An agent's old tool results, once the cache is cold or the window is full.
  # mask:  replace them by stubs, unless signed reasoning depends on them
  # force: do so between turns even then, and leave that reasoning out
  # keep:  never
  old_results: mask
  repeats: keep              # pointer: lines that an earlier tool result holds are not sent again

gates:                       # only their rules change a request; estimates are logged
  search:
    # Hide web_search and web_extract from a task that needs no web. auto: in canary only, since
    # a changed list of tools loses the provider's prompt cache.
    hide_tools: auto
  model_tier:                # for a bounded task, on a turn's first call
    lower_effort: []         # models whose reasoning effort goes from high to low
    cheaper_model: {}        # as in {gpt-5: gpt-5-mini}

locale:
  time_zone: null            # as in Europe/Lisbon; null: this machine's
  home: null                 # the town for "will it rain?"; null: where the notebook says you live
  units: null                # metric, us or imperial; null: metric weather, and "gallon" escalates

# `name: false` switches a plugin off. One that reaches another host is off until one line
# switches it on: `weather: true`, or a `url`, `workflow` or `piper` for the others.
plugins:
  time: {enabled: true}
  date: {enabled: true}
  calculate: {enabled: true}
  convert: {enabled: true}
  weather:                   # Open-Meteo, whose free service is for non-commercial use
    enabled: false
    forecast_url: https://api.open-meteo.com/v1
    geocoding_url: https://geocoding-api.open-meteo.com/v1
    api_key_env: null        # a variable that holds the key of a paid plan
    timeout_s: 8
  search:
    url: null                # a SearXNG with `json` among its search.formats
    results: 5
    summarise: true          # with the local LLM, if there is one
    timeout_s: 20
  image:
    url: null                # an OpenAI-style base URL, which serves /images/generations
    model: null
    size: null               # as in 1024x1024
    api_key_env: null        # the caller's own key is never sent to a plugin's service
    workflow: null           # or a ComfyUI workflow, exported for the API, that holds %prompt%
    comfyui_url: http://127.0.0.1:8188
    timeout_s: 300
  video:
    url: null                # an OpenAI-style base URL, which serves /videos
    model: null
    size: null
    api_key_env: null
    workflow: null
    comfyui_url: http://127.0.0.1:8188
    timeout_s: 1800
  music:
    workflow: null
    comfyui_url: http://127.0.0.1:8188
    timeout_s: 900
  speech:
    url: null                # an OpenAI-style base URL, which serves /audio/speech or /realtime
    model: null              # null: gpt-realtime-2.1-mini at OpenAI, and tts-1 elsewhere
    voice: alloy
    api_key_env: null
    piper: null              # or a Piper voice, as in en_US-ljspeech-medium, or its .onnx file
    timeout_s: 300

media:                       # what plugins make, kept under the home folder
  max_mb: 1024               # past this, the oldest files go
  base_url: null             # the proxy's address in links; null: the one that the client used

# Per million tokens. A model's name as a key gives it its own prices. Other models of a known
# provider are looked up in the genai-prices package, and `default` serves the rest.
# Add `cache_write` where writing to
# the cache costs more than plain input.
# Where there is no discount, set cached_input equal to input.
prices:
  default: {input: 3.0, cached_input: 0.3, output: 15.0}

tokens:
  encoding: o200k_base       # a tiktoken encoding; counts are estimated until it has loaded

access:
  # Once there is a key, every client must send one as its API key. Listening beyond loopback
  # needs a key and an admin token. Each is 16 or more characters: `openssl rand -hex 24`.
  # An entry is a key, or {name: laptop, key: KEY}, or has key_env in place of key. With
  # `personal: true`, one person holds it, and `notebook.scope: auto` needs no user from them.
  client_keys: []
  client_keys_env: null      # a variable that holds more keys, with commas between them
  admin_token: null          # opens the dashboard; null: one is made, and kept in the home folder
  admin_token_env: null      # a variable that holds the token
  # The pages that may call the proxy, as in http://localhost:3000 or 'https://*.example.org'.
  # These are desktop apps', which no web page can claim. A list here replaces this one.
  allowed_origins:
    - app://*
    - file://
    - tauri://localhost
    - http://tauri.localhost
    - https://tauri.localhost
    - vscode-file://*
    - vscode-webview://*
  # The names by which the proxy may be called without a key, besides localhost and IP addresses.
  allowed_hosts: [host.docker.internal, host.containers.internal]

logs:                        # the decision log, which holds no conversation text
  retention_days: 90         # null: only max_mb limits it
  max_mb: 128

limits:
  max_body_mb: 64            # a larger chat request is refused; other paths have no limit
  max_held_mb: 1024          # of all open chat requests together; past it, new ones get a 503
  max_messages: 20000        # a request with more is relayed unread
  max_deciding: 256          # while this many are being decided, others are relayed unread
