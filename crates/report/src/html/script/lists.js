// Filters, searches and sorts the lists of `list.rs`.

import { button, element, every, one } from "./dom.js";
import { isFound, passes } from "./filters.js";
import { counted, grouped } from "./words.js";

/** @import { Choice, Facets } from "./filters.js" */

const MORE = 50;

/** Says how much of a list is shown, and offers more. */
export class Tally {
  /**
   * @param {string} noun
   * @param {number} atFirst
   * @param {(firstNew: number) => void} onMore
   */
  constructor(noun, atFirst, onMore) {
    this.noun = noun;
    this.atFirst = atFirst;
    this.limit = atFirst;
    this.text = element("span", "muted");
    this.more = button("Show more", () => {
      this.limit += MORE;
      onMore(this.limit - MORE);
    });
    this.element = element("p", "tally", this.text, " ", this.more);
  }

  /**
   * @param {number} matches
   * @param {boolean} isNarrowed
   */
  show(matches, isNarrowed) {
    const all = counted(matches, `${isNarrowed ? "matching " : ""}${this.noun}`);
    this.text.textContent = matches > this.limit ? `${grouped(this.limit)} of ${all} shown.` : `${all}.`;
    this.more.hidden = matches <= this.limit;
  }
}

/**
 * Orders numbers from the largest, and texts from A. What is unknown comes last.
 * @param {number | string | null} key
 * @param {number | string | null} other
 */
export function byKey(key, other, isReversed = false) {
  if (key === null || other === null) return Number(key === null) - Number(other === null);
  const order = typeof key === "string" ? key.localeCompare(String(other), "en") : Number(other) - key;
  return isReversed ? -order : order;
}

/** @param {HTMLElement} item */
function searchable(item) {
  const texts = [item.firstElementChild?.id];
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (!walker.currentNode.parentElement?.closest("button")) texts.push(walker.currentNode.nodeValue ?? "");
  }
  return texts.join(" ").replace(/\s+/g, " ").toLowerCase();
}

export class List {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.holder = one(".items", HTMLElement, root);
    this.items = every(".item", root).map((node) => ({
      node,
      facets: /** @type {Facets} */ (JSON.parse(node.dataset.facets ?? "")),
      keys: /** @type {(number | null)[]} */ (JSON.parse(node.dataset.keys ?? "")),
      text: "",
    }));
    this.matches = this.items;
    this.order = root.querySelector("select");
    this.order?.addEventListener("input", () => this.draw());
    this.tally = new Tally(root.dataset.noun ?? "", Number(root.dataset.first), (firstNew) => {
      const { node } = this.draw()[firstNew];
      node.tabIndex = -1;
      (node.querySelector("summary") ?? node).focus();
    });
    this.holder.append(...every(".rest > .item", root));
    root.querySelector(".rest")?.remove();
    this.holder.after(this.tally.element);
  }

  /** @param {Choice} choice */
  narrow(choice) {
    this.matches = this.items.filter(
      (item) => passes(choice, item.facets) && isFound(choice, () => (item.text ||= searchable(item.node))),
    );
    this.tally.limit = this.tally.atFirst;
    this.draw();
  }

  draw() {
    const key = (this.order?.selectedIndex ?? 0) - 1;
    const sorted =
      key < 0 ? this.matches : this.matches.toSorted((item, other) => byKey(item.keys[key], other.keys[key]));
    const shown = sorted.slice(0, this.tally.limit).map((item) => item.node);
    for (const { node } of this.items) node.hidden = !shown.includes(node);
    this.holder.prepend(...shown);
    this.tally.show(sorted.length, sorted.length < this.items.length);
    return sorted;
  }

  /**
   * Shows the list down to the item that holds the target. False if the filters hide it.
   * @param {HTMLElement} target
   */
  reveal(target) {
    const index = this.draw().findIndex((item) => item.node.contains(target));
    this.tally.limit = Math.max(this.tally.limit, index + 1);
    this.draw();
    return index >= 0;
  }
}
