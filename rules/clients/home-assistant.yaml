clients:
  # It sends each conversation's ULID as the user. Other apps give their people such ids, so its
  # prompt or its tools must show as well.
  session_users:
    - name: home-assistant
      match: '^[0-7][0-9a-hjkmnp-tv-z]{25}$'
      prompt: '^you are a (voice assistant for home assistant|home assistant expert)\b'
      tool: '^(homeassistant__)?GetLiveContext$|^(intent__)?HassTurnOn$'
  # An automation's AI task.
  housekeeping: ['^you are a home assistant expert and help users\b']
