// Why a request, or an upstream that it tried, gave no whole reply. A test finds the causes.

export const LEFT = "client-left";

const FAILURES = new Map(Object.entries({
  "beyond-local-llm": ["Refused", "The local LLM cannot take this request."],
  "budget-exceeded": ["Over budget", "A budget is used up, so it was sent nowhere."],
  "client-left": ["The client left", "It hung up before the reply was whole."],
  "empty-reply": ["Empty reply", "The upstream's stream ended before its first words."],
  "error-in-reply": ["Upstream error", "The upstream reported an error inside its reply."],
  "local-reply-broke-off": ["Broken off", "The local LLM or the plugin failed in mid-reply."],
  "previous-response-not-found": ["Refused", "It continues a response that is no longer known."],
  "privacy-undecided": ["Held back", "A private rule could not be judged, so it was sent nowhere."],
  "private-rules-conflict": ["Held back", "It meets two private rules with different upstreams."],
  "request-too-large": ["Too large", "The request is past a limit in the policy."],
  "too-many-open-files": ["Overloaded", "The proxy had no file left to open a connection with."],
  unfinished: ["Broken off", "The reply ended before it was whole."],
  "unreadable-reply": ["Bad reply", "The upstream's reply held an error, or could not be read."],
  untranslatable: ["Refused", "The request cannot be put into the upstream's format."],
  "untranslatable-reply": ["Bad reply", "The reply cannot be put into the client's format."],
  "upstream-broke-off": ["Broken off", "The upstream broke off its reply."],
  "upstream-is-proxy": ["A loop", "The upstream's address leads back to the proxy."],
  "upstream-timeout": ["Timed out", "The upstream was silent for too long."],
  "upstream-unreachable": ["Unreachable", "No connection to the upstream could be made."],
}));

const STATUSES = {
  401: "did not accept the key",
  402: "wants payment",
  403: "does not allow this with that key",
  404: "does not know that model or address",
  413: "found the request too large",
  429: "has reached a limit on rate or quota",
};

export function explained(cause) {
  const status = Number(cause.match(/^status-(\d+)$/)?.[1]);
  const meaning = STATUSES[status] ?? (status < 500 ? "refused the request" : "failed on its side");
  const [label, sentence] = FAILURES.get(cause)
    ?? (status ? [`Status ${status}`, `The upstream ${meaning}.`] : [cause, ""]);
  return { label, sentence };
}
