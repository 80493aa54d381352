// A table that is sorted by its headers.

import { button, element } from "./dom.js";
import { byKey, Tally } from "./lists.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {{title: string, key: (row: Row) => number | string | null, cell: (row: Row) => Child[]}} Column
 */

const ROWS_AT_FIRST = 10;

/** @template Row */
export class Table {
  /** @type {Row[]} */
  rows = [];
  isNarrowed = false;
  isReversed = false;

  /**
   * @param {string} noun
   * @param {Column<Row>[]} columns
   * @param {number | null} sortedBy With null, the rows keep their order.
   */
  constructor(noun, columns, sortedBy) {
    this.columns = columns;
    this.sortedBy = sortedBy;
    this.headers = columns.map((column, index) => {
      const header = element(
        "th",
        "",
        button(column.title, () => this.sortBy(index), "plain"),
      );
      header.scope = "col";
      return header;
    });
    this.body = element("tbody", "");
    this.tally = new Tally(noun, ROWS_AT_FIRST, (firstNew) => {
      this.draw();
      this.body.rows[firstNew].querySelector("button")?.focus();
    });
    const table = element("table", "figures", element("thead", "", element("tr", "", ...this.headers)), this.body);
    this.element = element("div", "", element("div", "wide", table), this.tally.element);
  }

  /** @param {number} index */
  sortBy(index) {
    this.isReversed = index === this.sortedBy && !this.isReversed;
    this.sortedBy = index;
    this.draw();
  }

  /**
   * @param {Row[]} rows
   * @param {boolean} isNarrowed
   */
  show(rows, isNarrowed) {
    this.rows = rows;
    this.isNarrowed = isNarrowed;
    this.tally.limit = ROWS_AT_FIRST;
    this.draw();
  }

  draw() {
    const key = this.sortedBy === null ? () => null : this.columns[this.sortedBy].key;
    const sorted = this.rows.toSorted((row, other) => byKey(key(row), key(other), this.isReversed));
    const isText = sorted.some((row) => typeof key(row) === "string");
    for (const [index, header] of this.headers.entries()) {
      header.ariaSort = index !== this.sortedBy ? null : isText === this.isReversed ? "descending" : "ascending";
    }
    /** @param {Row} row */
    const line = (row) => {
      const [first, ...others] = this.columns.map((column) => column.cell(row));
      const header = element("th", "", ...first);
      header.scope = "row";
      return element("tr", "", header, ...others.map((cell) => element("td", "", ...cell)));
    };
    this.body.replaceChildren(...sorted.slice(0, this.tally.limit).map(line));
    this.tally.show(sorted.length, this.isNarrowed);
  }
}
