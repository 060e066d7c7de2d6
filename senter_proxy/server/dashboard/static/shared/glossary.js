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

/** One of `escalation.rules`, whose name is the reason. Examples and patterns are rules too. */
export const isByPolicyRule = ({ route, source, intent, reason }) =>
  route === "escalate" && source === "rule" && intent === "other" && !REASONS.has(reason);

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

export const REASONS = described({
  "key-refused": "The upstream has just refused this key, so nothing is answered here",
  "keeps-cache-warm": "Answering here would let the cached history expire, which costs more",
  "ack-for-upstream": "A bare yes or no, meant for the upstream",
  "asked-by-header": "The client chose the route",
  attachment: "The message has an attachment",
  "canary-rules-only": "Canary does not act on a model's estimate",
  deadline: "Deciding took too long",
  encoder: "The encoder is sure of the intent",
  example: "The message is an example in the rules",
  housekeeping: "A client's own chore, such as a title",
  "sub-agent": "An agent's request to its own helper, which is not stored",
  "temporary-chat": "A temporary chat or a shared channel, which is not stored",
  "in-notebook": "The notebook holds the answer",
  instructed: "Instructions give the message another meaning",
  "local-failure": "Local work failed",
  "long-turn": "Too long to be simple",
  "mode-off": "The mode is off",
  "model-unavailable": "The model has not loaded",
  "near-example": "Close to an example in the rules",
  "needs-upstream": "Nothing here can answer it",
  "no-plugin": "Nothing here answers that intent",
  "nothing-found": "Its plugin found nothing",
  overloaded: "Too many requests were being decided",
  parsed: "A plugin read the whole message",
  "plugin-failed": "Its plugin failed",
  "plugin-off": "Its plugin is off",
  "plugin-resting": "Its plugin is resting after failures",
  "plugin-timeout": "Its plugin took too long",
  "unseen-history": "Part of the history is out of the proxy's sight",
  "not-accounted-for": "Part of the message would go unanswered",
  pattern: "A pattern matches the whole message",
  "pending-question": "It answers the upstream's question",
  private: "A private conversation is not stored, and calls no service",
  "structured-output": "The client wants structured output",
  "tool-result": "A tool's result, on its way back",
  unreadable: "Not a request that the proxy can read",
  unsure: "The encoder is not sure enough",
});
