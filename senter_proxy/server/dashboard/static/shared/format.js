// Numbers and times, as people read them.

export const count = (number) => number.toLocaleString();

export const compact = (number) =>
  number.toLocaleString(undefined, { notation: "compact", maximumSignificantDigits: 3 });

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) =>
  share.toLocaleString(undefined, { style: "percent", maximumFractionDigits: share < 0.1 ? 1 : 0 });

/** One request costs a fraction of a cent, which two decimals would show as nothing. */
export function money(amount) {
  const size = Math.abs(amount);
  const digits = size && size < 0.1
    ? { maximumSignificantDigits: 2 }
    : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `${amount < 0 ? "−" : ""}$${size.toLocaleString(undefined, digits)}`;
}

export function duration(ms) {
  return ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

export const size = (bytes) => (bytes < 1024 ? `${bytes} B` : `${(bytes / 1024).toFixed(1)} KB`);

const at = (time, parts) => new Date(time * 1000).toLocaleString(undefined, parts);
export const clock = (time) => at(time, { timeStyle: "short" });
export const day = (time) => at(time, { day: "numeric", month: "short" });
export const dated = (time) => at(time, { dateStyle: "medium", timeStyle: "short" });

export function when(time) {
  const isToday = new Date(time * 1000).toDateString() === new Date().toDateString();
  return isToday ? clock(time) : `${day(time)}, ${clock(time)}`;
}

export const spaced = (name) => String(name).replaceAll("_", " ");
export const titled = (name) => spaced(name).replace(/^./, (first) => first.toUpperCase());
