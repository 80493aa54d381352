// The figures that follow the filters. Each takes the place of the fixed one in its `data-figure`.

import { chart } from "./chart.js";
import { data, sums } from "./data.js";
import { button, element, every, shape } from "./dom.js";
import { choose, chosenCells } from "./filters.js";
import { Table } from "./table.js";
import { counted, dollars, grouped, percent, rate } from "./words.js";

/**
 * @import { Category, Cell, Sums } from "./data.js"
 * @import { Child } from "./dom.js"
 * @import { Choice } from "./filters.js"
 * @import { Column } from "./table.js"
 * @typedef {{number: number, name: string, sum: Sums}} Group
 */

/**
 * A report with nothing for a figure has no place for it.
 * @param {string} name
 * @param {Child[]} children
 */
export function fill(name, ...children) {
  for (const place of every(`[data-figure=${name}]`)) place.replaceChildren(...children);
}

/** @param {Sums} sum */
function priced(sum) {
  return sum("requests") - sum("unpriced_requests");
}

/** @param {Sums} sum */
function findings(sum) {
  return data.categories.reduce((total, it) => total + sum(`findings:${it.key}`), 0);
}

/**
 * @template Row
 * @param {(row: Row) => [failed: number, known: number]} counts
 * @returns {Column<Row>}
 */
export function failedColumn(counts) {
  return {
    title: "Failed calls",
    key: (row) => (counts(row)[1] === 0 ? null : counts(row)[0] / counts(row)[1]),
    cell: (row) => {
      const [failed, known] = counts(row);
      if (known === 0) return ["unknown"];
      return [percent(failed / known), " ", element("span", "muted of", `${grouped(failed)} of ${grouped(known)}`)];
    },
  };
}

/** @param {Sums} sum */
function tiles(sum) {
  const [failed, known] = [sum("failed_calls"), sum("calls_with_outcome")];
  const some = sum("unpriced_requests") > 0 ? `${grouped(priced(sum))} of ` : "";
  const requests = `for ${some}${counted(sum("requests"), "request")}`;
  const all = [
    ["Sessions", grouped(sum("sessions")), `with ${counted(sum("calls"), "call")}`],
    ["Failed calls", known === 0 ? "unknown" : percent(failed / known), `${grouped(failed)} of ${grouped(known)}`],
    ["Findings", grouped(findings(sum)), "in all categories"],
    ["Spend, at least", priced(sum) === 0 ? "unknown" : dollars(sum("nanos")), requests],
  ];
  return all.map(([name, value, detail]) =>
    element("div", "", element("dt", "", name), element("dd", "", value), element("dd", "muted", detail)),
  );
}

const fixedSpend = [...(document.querySelector("[data-figure=spend]")?.children ?? [])];

/** @param {Sums} sum */
function spend(sum) {
  const unpriced = sum("unpriced_requests");
  const rest = unpriced > 0 ? ` No price is known for ${counted(unpriced, "request")}.` : "";
  if (priced(sum) === 0) return [element("p", "", rest || "No request is known here.")];
  const causes = data.causes.map((it) => ({ ...it, nanos: sum(`nanos:${it.key}`) })).filter((it) => it.nanos > 0);
  causes.sort((cause, other) => other.nanos - cause.nanos);
  const lines = causes.map(({ meaning, nanos }) => {
    const bar = shape("rect", { height: "100%", width: `${(100 * nanos) / causes[0].nanos}%` });
    const share = `${Math.round((100 * nanos) / sum("nanos"))}%`;
    const cells = [dollars(nanos), share, shape("svg", { class: "bar", "aria-hidden": "true" }, bar)];
    const header = Object.assign(element("th", "", meaning), { scope: "row" });
    return element("tr", "", header, ...cells.map((cell) => element("td", "", cell)));
  });
  const total = `At least ${dollars(sum("nanos"))} for ${counted(priced(sum), "request")}`;
  return [
    element("p", "", `${total}, at the list prices of ${data.pricesDate}.${rest}`),
    element("table", "bars", element("tbody", "", ...lines)),
  ];
}

/**
 * A category's cost is trimmed of outliers over the whole report, so it cannot be added up for a part.
 * @param {Sums} sum
 * @param {Category[]} categories
 * @param {boolean} isWhole
 */
function categoryTable(sum, categories, isWhole) {
  const titles = ["Category", "Findings", "Affected", ...(isWhole ? ["Cost"] : [])];
  const headers = titles.map((title) => Object.assign(element("th", "", title), { scope: "col" }));
  const lines = categories.map((it) => {
    const name = button(it.name, () => choose("category", data.categories.indexOf(it)), "plain link");
    const header = Object.assign(element("th", "", name, element("div", "muted", it.meaning)), { scope: "row" });
    const affected = rate(sum(`affected:${it.key}`), sum(`observable:${it.key}`), it.unit);
    const cells = [grouped(sum(`findings:${it.key}`)), affected, ...(isWhole ? [it.cost] : [])];
    return element("tr", "", header, ...cells.map((cell) => element("td", "", cell)));
  });
  const table = element(
    "table",
    "",
    element("thead", "", element("tr", "", ...headers)),
    element("tbody", "", ...lines),
  );
  return isWhole ? [table] : [table, element("p", "note", "A category's cost is known only for the whole report.")];
}

/**
 * @param {"project" | "agent"} filter
 * @param {string} title
 */
function groupTable(filter, title) {
  /** @type {Column<Group>[]} */
  const columns = [
    {
      title,
      key: (it) => it.name,
      cell: (it) => [it.number < 0 ? it.name : button(it.name, () => choose(filter, it.number), "plain link")],
    },
    { title: "Sessions", key: (it) => it.sum("sessions"), cell: (it) => [grouped(it.sum("sessions"))] },
    failedColumn((it) => [it.sum("failed_calls"), it.sum("calls_with_outcome")]),
    { title: "Findings", key: (it) => findings(it.sum), cell: (it) => [grouped(findings(it.sum))] },
    {
      title: "Spend",
      key: (it) => (priced(it.sum) === 0 ? null : it.sum("nanos")),
      cell: ({ sum }) => {
        if (priced(sum) === 0) return ["unknown"];
        const share = `${Math.floor((100 * priced(sum)) / sum("requests"))}% priced`;
        return [dollars(sum("nanos")), " ", element("span", "muted of", sum("unpriced_requests") > 0 ? share : "")];
      },
    },
  ];
  const table = new Table(filter, columns, 3);
  fill(`${filter}s`, table.element);
  return table;
}

/**
 * @param {Cell[]} cells
 * @param {0 | 1} field
 * @param {string[]} names
 * @returns {Group[]}
 */
function groups(cells, field, names) {
  return [...new Set(cells.map((cell) => cell[field]))].map((number) => ({
    number,
    name: names[number] ?? "all others",
    sum: sums(cells.filter((cell) => cell[field] === number)),
  }));
}

const projectTable = groupTable("project", "Project");
const agentTable = groupTable("agent", "Agent");

/** @param {Choice} choice */
export function drawFigures(choice) {
  const cells = chosenCells(choice);
  const [sum, isWhole] = [sums(cells), cells.length === data.cells.length];
  const categories = choice.category === null ? data.categories : [data.categories[choice.category]];
  fill("totals", ...tiles(sum));
  fill("spend", ...(isWhole ? fixedSpend : spend(sum)));
  fill("categories", ...categoryTable(sum, categories, isWhole));
  fill("chart", ...chart(cells, categories));
  projectTable.show(groups(cells, 0, data.projects), !isWhole);
  agentTable.show(groups(cells, 1, data.agents), !isWhole);
}
