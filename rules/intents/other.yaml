# Messages that only the upstream can answer. An example here overrules every other intent.

intents:
  other:
    examples:
      - thanks for nothing
      - hello world
