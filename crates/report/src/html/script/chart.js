// Failure rates over time, as `plots/over_time.rs` draws them for the whole report.

import { busyDays, data, periodStart, sums } from "./data.js";
import { button, element, shape } from "./dom.js";
import { chooseDays } from "./filters.js";
import { counted, date, dates, grouped, percent, rate } from "./words.js";

/** @import { Category, Cell, Sums } from "./data.js" */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} scale
 * @property {{height: number, isFirm: boolean, text: string}[]} bars
 */

const MAX_BARS = 45;
/** A single case must still show. */
const LEAST_HEIGHT = 0.06;

/**
 * @param {Sums[]} bins
 * @returns {Series}
 */
function callSeries(bins) {
  const calls = bins.map((sum) => sum("calls"));
  const peak = Math.max(...calls);
  const bars = calls.map((count) => ({ height: count / peak, isFirm: true, text: counted(count, "call") }));
  return { name: "calls", scale: `0 to ${grouped(peak)}`, bars };
}

/**
 * None if nothing was seen.
 * @param {Sums[]} bins
 * @param {{name: string, unit: string, enough: number}} what
 * @param {string} part
 * @param {string} whole
 * @returns {Series[]}
 */
function rateSeries(bins, { name, unit, enough }, part, whole) {
  const busiest = Math.max(...bins.map((sum) => sum(whole)));
  const needed = Math.max(enough, Math.floor((busiest * data.enoughPercent) / 100));
  const rates = bins.map((sum) => ({
    share: sum(whole) === 0 ? 0 : sum(part) / sum(whole),
    isFirm: sum(whole) >= needed,
    text: rate(sum(part), sum(whole), unit),
  }));
  const top = Math.max(...rates.map((it) => (it.isFirm ? it.share : 0))) || Math.max(...rates.map((it) => it.share));
  const bars = rates.map((it) => ({ ...it, height: Math.min(1, it.share / top) }));
  return top > 0 ? [{ name, scale: `0 to ${percent(top)}`, bars }] : [];
}

/** @param {Series} series */
function drawSeries({ name, scale, bars }) {
  const marker = shape("rect", { class: "marker", width: 1, height: 1 });
  const drawn = bars.flatMap(({ height, isFirm, text }, index) => {
    const shown = Math.max(height, LEAST_HEIGHT);
    const place = { x: index + 0.1, y: 1 - shown, width: 0.8, height: shown };
    return height > 0 ? [shape("rect", { class: isFirm ? "firm" : "thin", ...place }, shape("title", {}, text))] : [];
  });
  const frame = { viewBox: `0 0 ${bars.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const value = element("span", "value");
  const head = element(
    "div",
    "head",
    element("span", "", element("b", "", name), " ", element("span", "muted", scale)),
    value,
  );
  /** @param {number} index */
  const point = (index) => {
    marker.setAttribute("x", String(index));
    value.textContent = bars[index].text;
  };
  return { node: element("div", "series", head, shape("svg", frame, marker, ...drawn)), point };
}

/**
 * @param {Cell[]} cells
 * @param {Category[]} categories
 */
export function chart(cells, categories) {
  const days = busyDays(cells);
  if (days === null) return [];
  const [first, last] = days;
  const step = Math.max(data.period, last - first < MAX_BARS ? 1 : 7);
  const period = step * (Math.floor((last - first) / (step * MAX_BARS)) + 1);
  const start = periodStart(first, step);
  const spans = Array.from({ length: Math.floor((last - start) / period) + 1 }, (_, index) => ({
    from: start + index * period,
    to: Math.min(last, start + (index + 1) * period - 1),
  }));
  const bins = spans.map(({ from, to }) => sums(cells.filter(([, , day]) => day !== null && day >= from && day <= to)));
  const failed = { name: "failed calls", unit: "calls", enough: data.enoughCalls };
  const series = [
    callSeries(bins),
    ...rateSeries(bins, failed, "failed_calls", "calls_with_outcome"),
    ...categories.flatMap((it) => rateSeries(bins, it, `affected:${it.key}`, `observable:${it.key}`)),
  ];
  const rows = series.map(drawSeries);

  const slider = Object.assign(element("input", ""), {
    type: "range",
    max: spans.length - 1,
    ariaLabel: "Bar to read",
  });
  const pointed = element("b", "");
  const spanOf = () => {
    const { from, to } = spans[slider.valueAsNumber];
    return /** @type {[number, number]} */ ([Math.max(first, from), to]);
  };
  /** @param {number} index */
  const point = (index) => {
    slider.valueAsNumber = index;
    for (const row of rows) row.point(slider.valueAsNumber);
    pointed.textContent = dates(...spanOf());
    const values = series.map((it) => `${it.name}: ${it.bars[slider.valueAsNumber].text}`);
    slider.ariaValueText = [pointed.textContent, ...values].join("; ");
  };
  point(spans.length - 1);
  slider.addEventListener("input", () => point(slider.valueAsNumber));
  const plot = element("div", "chart", ...rows.map((row) => row.node));
  plot.addEventListener("click", (event) => {
    const { left, width } = plot.getBoundingClientRect();
    point(Math.floor(((event.clientX - left) / width) * spans.length));
  });

  const undated = sums(cells.filter(([, , day]) => day === null))("calls");
  const thresholds = new Set([failed, ...categories].map((it) => `${it.enough} ${it.unit}`));
  const caption =
    `Per ${period === 1 ? "day" : `${period} days`}, by the start of each session. Each row has its own scale. ` +
    `A hollow bar rests on fewer than ${[...thresholds].join(" or ")}, ` +
    `or under ${data.enoughPercent}% of the busiest bar's, and may be cut off. ` +
    (undated > 0 ? `It leaves out ${counted(undated, "call")} with no date. ` : "") +
    "Choose a bar to read its figures.";
  return [
    element("h3", "", "Failure rates over time"),
    element("p", "muted", caption),
    element(
      "p",
      "pointed",
      pointed,
      " ",
      button(`Narrow to ${period === 1 ? "this day" : "these days"}`, () => chooseDays(...spanOf())),
    ),
    plot,
    slider,
    element("div", "axis muted", element("span", "", date(first)), element("span", "", date(last))),
  ];
}
