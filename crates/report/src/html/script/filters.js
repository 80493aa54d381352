// The reader's choice. The page's address keeps it, so that it can be reloaded or passed on.

import { busyDays, data, periodStart } from "./data.js";
import { every, one } from "./dom.js";
import { DAY_MS, date, dates } from "./words.js";

/**
 * Null is no choice.
 * @typedef {object} Choice
 * @property {number | null} project
 * @property {number | null} agent
 * @property {number | null} category
 * @property {[number, number] | null} period
 * @property {string[] | null} search Words, and phrases in their quotes.
 *
 * @typedef {[project: number | null, agent: number | null, category: number | null, days: number[] | null]} Facets
 *   As `list.rs` describes them.
 */

export const form = one("#filters", HTMLFormElement);
const lastDay = busyDays(data.cells)?.[1] ?? 0;

/** @param {string} name */
function select(name) {
  return one(`[name=${name}]`, HTMLSelectElement, form);
}

/** @param {string} name */
export function input(name) {
  return one(`[name=${name}]`, HTMLInputElement, form);
}

/**
 * Widened to whole cells, so that the lists and the figures cover the same days.
 * @returns {[number, number] | null}
 */
function chosenPeriod() {
  const kind = select("period").value;
  /** @type {(name: string, open: number) => number} */
  const typed = (name, open) => (input(name).value ? input(name).valueAsNumber / DAY_MS : open);
  const ends =
    kind === "dates" ? [typed("from", -Infinity), typed("to", Infinity)] : [lastDay - Number(kind) + 1, lastDay];
  if (kind === "" || !ends.some(Number.isFinite)) return null;
  return [periodStart(ends[0], data.period), periodStart(ends[1], data.period) + data.period - 1];
}

/** @returns {Choice} */
export function chosen() {
  /** @param {string} name */
  const number = (name) => (select(name).value === "" ? null : Number(select(name).value));
  const search = input("search")
    .value.toLowerCase()
    .match(/"[^"]*"?|[^\s"]+/g);
  return {
    project: number("project"),
    agent: number("agent"),
    category: number("category"),
    period: chosenPeriod(),
    search,
  };
}

/**
 * Each filter that is in use, with its value in words.
 * @param {Choice} choice
 * @returns {[string, string][]}
 */
export function described({ project, agent, category, period, search }) {
  const values = {
    project: project !== null && data.projects[project],
    agent: agent !== null && data.agents[agent],
    category: category !== null && data.categories[category].name,
    period: period !== null && dates(...period),
    search: search !== null && `search for ${search.join(" ")}`,
  };
  return Object.entries(values).flatMap(([name, value]) => (value === false ? [] : [[name, value]]));
}

/**
 * @param {Choice} choice
 * @param {Facets} facets
 */
export function passes({ period, ...choice }, [project, agent, category, days]) {
  /** @type {(wanted: number | null, own: number | null) => boolean} */
  const fits = (wanted, own) => wanted === null || own === null || wanted === own;
  const isInPeriod =
    period === null || days === null || (period[0] <= period[1] && days[0] <= period[1] && days[1] >= period[0]);
  return fits(choice.project, project) && fits(choice.agent, agent) && fits(choice.category, category) && isInPeriod;
}

/**
 * @param {Choice} choice
 * @param {() => string} text In lower case.
 */
export function isFound({ search }, text) {
  return search === null || search.every((word) => text().includes(word.replaceAll('"', "")));
}

/** @param {Choice} choice */
export function chosenCells(choice) {
  return data.cells.filter(([project, agent, day]) =>
    passes(choice, [project, agent, null, day === null ? [] : [day, day]]),
  );
}

/**
 * @param {"project" | "agent" | "category"} name
 * @param {number} number
 */
export function choose(name, number) {
  select(name).value = String(number);
  form.dispatchEvent(new Event("input"));
}

/**
 * @param {number} first
 * @param {number} last
 */
export function chooseDays(first, last) {
  select("period").value = "dates";
  input("from").value = date(first);
  input("to").value = date(last);
  form.dispatchEvent(new Event("input"));
}

export function showDatesIfChosen() {
  for (const label of every(".dates", form)) label.hidden = select("period").value !== "dates";
}

/** A list's choice goes by its name, since the numbers change from one report to the next. */
export function saveInAddress() {
  const address = new URL(location.href);
  const query = new URLSearchParams();
  for (const field of form.elements) {
    if (field instanceof HTMLSelectElement && field.value) query.set(field.name, field.selectedOptions[0].text);
    if (field instanceof HTMLInputElement && field.value && !field.closest("[hidden]"))
      query.set(field.name, field.value);
  }
  address.search = query.toString();
  try {
    history.replaceState(null, "", address);
  } catch {
    // A sandboxed preview has no address to change, and the filters work without one.
  }
}

export function loadFromAddress() {
  for (const [name, value] of new URLSearchParams(location.search)) {
    const field = form.elements.namedItem(name);
    if (field instanceof HTMLInputElement) field.value = value;
    if (field instanceof HTMLSelectElement) {
      field.value = [...field.options].find((option) => option.value && option.text === value)?.value ?? "";
    }
  }
}
