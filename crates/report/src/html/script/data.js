// What `data.rs` and `timelines.rs` put in the page. Projects, agents and categories are numbers, and -1 is any other.

import { one } from "./dom.js";

/**
 * @typedef {[project: number, agent: number, day: number | null, amounts: number[]]} Cell
 * @typedef {{key: string, name: string, unit: string, enough: number, meaning: string, cost: string}} Category
 *
 * @typedef {[place: number, seconds: number | null, tool: string, target: string, outcome: string, message: string,
 *   categories: string[]]} Moment An event has no outcome.
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {number} project
 * @property {number} agent
 * @property {[project: string, agent: string]} where
 * @property {number | null} start In seconds since 1970.
 * @property {number} calls
 * @property {number} known The calls whose outcome is known.
 * @property {number} failed
 * @property {number} wasted
 * @property {number | null} nanos
 * @property {Record<string, number[]>} lanes
 * @property {Moment[]} rows
 * @property {number} [unlisted]
 *
 * @typedef {object} Data
 * @property {string[]} projects
 * @property {string[]} agents
 * @property {Category[]} categories
 * @property {{key: string, meaning: string}[]} causes
 * @property {string} pricesDate
 * @property {number} enoughCalls A rate out of fewer is too thin to set a scale.
 * @property {number} enoughPercent So is one out of less than this percentage of the largest.
 * @property {string[]} measures Those of `report_days`, which name the amounts of a cell.
 * @property {number} period The days that a cell covers.
 * @property {Cell[]} cells
 * @property {Session[]} sessions
 */

/** @type {Data} */
export const data = JSON.parse(one("#data", HTMLScriptElement).text);

/** @typedef {(measure: string) => number} Sums */

/**
 * @param {Cell[]} cells
 * @returns {Sums}
 */
export function sums(cells) {
  const totals = data.measures.map((_, index) => cells.reduce((total, cell) => total + cell[3][index], 0));
  return (measure) => totals[data.measures.indexOf(measure)] ?? 0;
}

/**
 * The first and the last day with a call.
 * @param {Cell[]} cells
 * @returns {[number, number] | null}
 */
export function busyDays(cells) {
  const calls = data.measures.indexOf("calls");
  const days = cells.flatMap(([, , day, amounts]) => (day !== null && amounts[calls] > 0 ? [day] : []));
  days.sort((day, other) => day - other);
  return days.length > 0 ? [days[0], days[days.length - 1] + data.period - 1] : null;
}

/**
 * The first day of the period that holds a day. Whole weeks start on a Monday.
 * @param {number} day
 * @param {number} length
 */
export function periodStart(day, length) {
  return Number.isFinite(day) ? Math.floor((day + 3) / length) * length - 3 : day;
}
