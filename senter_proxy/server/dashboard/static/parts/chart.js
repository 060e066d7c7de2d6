// Requests over time, stacked by route. Plain boxes, so that text keeps its size at any width.

import { h } from "../shared/dom.js";
import { clock, count, day } from "../shared/format.js";
import { ROUTES } from "../shared/glossary.js";

const DAY = 86400;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export function routesChart({ series, step_s: step, routes }) {
  const used = [...ROUTES.keys()].filter((route) => routes[route]);
  const top = roundTop(Math.max(...series.map((point) => sum(Object.values(point.routes)))));
  const axisLabel = step * (series.length - 1) > DAY ? day : clock;
  // Where a day has several steps, its name stands under the first.
  const stepsPerDay = axisLabel === day ? DAY / step : 1;
  const labelEvery = stepsPerDay > 1 ? stepsPerDay : Math.ceil((series.length - 1) / 6);
  const firstLabel = stepsPerDay > 1
    ? series.findIndex(({ time }) => day(time) !== day(time - step))
    : 0;
  const stepLabel = (time) => (step >= DAY ? day(time) : `${day(time)}, ${clock(time)}`);

  const columns = series.map(({ time, routes: counts }, index) => {
    const present = used.filter((route) => counts[route]);
    const spoken = present.map((route) => `${counts[route]} ${route}`).join(", ") || "no requests";
    const tag = (index - firstLabel) % (2 * labelEvery) ? "div.column.minor" : "div.column";
    return h(tag, { tabIndex: -1, role: "img", "aria-label": `${stepLabel(time)}: ${spoken}` },
      h("div.stack", { style: { height: `${(100 * sum(Object.values(counts))) / top}%` } },
        present.map((route) =>
          h("i", { "data-route": route, style: { flexGrow: counts[route] } }))),
      index % labelEvery === firstLabel && h("span.tick", axisLabel(time)),
      h(index < series.length / 2 ? "div.tip" : "div.tip.before", h("b", stepLabel(time)),
        present.length ? present.map((route) => key(route, counts[route])) : "No requests"));
  });
  columns.at(-1).tabIndex = 0;
  function onkeydown(event) {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (way) columns[columns.indexOf(event.target) + way]?.focus();
  }
  return [
    h("div.legend", used.map((route) => key(route, routes[route]))),
    h("div.chart",
      h("div.scale", { "aria-hidden": true }, [top, top / 2, 0].map((n) => h("span", count(n)))),
      h("div.plot", { role: "group", "aria-label": "Requests by route", onkeydown }, columns)),
  ];
}

const key = (route, number) =>
  h("span.swatch", { "data-route": route, title: ROUTES.get(route) }, route, h("b", count(number)));

/** A round number whose half is whole too. */
function roundTop(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const tops = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((factor) => factor * unit);
  return tops.find((top) => top >= most && top % 2 === 0);
}
