// The proxy's words, in plain ones. Anything that is missing here is still shown by its name.

const described = (entries) => new Map(Object.entries(entries));

// In the order of the chart: what is answered here first.
export const ROUTES = described({
  trivial: "Answered here, from the rules",
  plugin: "Answered here, by a plugin",
  recall: "Answered here, from the notebook",
  direct: "Answered here, by the local LLM",
  escalate: "Sent upstream",
  pass: "Relayed untouched",
});

export const isLocal = (route) => route !== "escalate" && route !== "pass";

export const MODES = described({
  off: "Relays everything untouched, and decides nothing.",
  shadow: "Relays everything untouched, and notes what it would have done. Stores no text.",
  canary: "Acts on certain rules only, in a share of conversations. The rest run as shadow.",
  active: "Answers what it is sure of, keeps a notebook, and shortens histories when that pays.",
});

export const PARTS = described({
  instructions: "The system prompt, and the rules and files that the client adds",
  tools: "The tools' descriptions and schemas",
  results: "What tools returned",
  history: "Messages and tool calls, with the proxy's notes and checkpoints",
  output: "Replies, with their reasoning",
  other: "What cannot be split, such as the notebook's writer and older records",
});

export const CAUSES = described({
  pause: "A pause",
  instructions: "A changed system prompt",
  tools: "A changed tool list",
  mark: "A missing cache mark",
  model: "A change of model",
  history: "An edited or compacted history",
  upstream: "A move to another upstream",
  proxy: "The proxy's own edit",
  unexplained: "Unexplained",
});
