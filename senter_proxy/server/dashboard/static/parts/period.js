// The stretch of time that figures cover. The choice is shared between tabs.

import { segments } from "../shared/dom.js";

const PERIODS = [["hour", "Hour"], ["day", "24 hours"], ["week", "7 days"], ["month", "30 days"]];
let period = "day";

export function periodChoice(onChoice) {
  const { node, mark } = segments("Period", PERIODS, (chosen) => {
    mark((period = chosen));
    onChoice();
  });
  mark(period);
  return { node, query: () => ({ period, utc_offset: -new Date().getTimezoneOffset() }) };
}
