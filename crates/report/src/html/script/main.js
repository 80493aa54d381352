// Joins the filters to the parts of the page, and follows the links between those.

import { data, sums } from "./data.js";
import { element, every, offerCopy, one } from "./dom.js";
import { drawFigures } from "./figures.js";
import {
  chosen,
  chosenCells,
  described,
  form,
  input,
  loadFromAddress,
  saveInAddress,
  showDatesIfChosen,
} from "./filters.js";
import { List } from "./lists.js";
import { dialog, drawSessions, openTimeline } from "./timeline.js";
import { counted } from "./words.js";

/** @import { Choice } from "./filters.js" */

const lists = every(".list").map((root) => new List(root));
const scope = one("#scope", HTMLElement);
const periodNote = one("#period-note", HTMLElement);
const isCut = document.querySelector(":is(#change, #findings) .cut") !== null;
const alternatives = new Intl.ListFormat("en-GB", { type: "disjunction" });

/** Each part of the page, with a note for the filters that it does not follow. */
const parts = every("[data-follows]").map((part) => {
  const note = element("p", "note unfollowed");
  part.insertBefore(note, part.querySelector("h2")?.nextSibling ?? null);
  return { note, follows: (part.dataset.follows ?? "").split(" ") };
});

/** @param {Choice} choice */
function periodNotes(choice) {
  if (choice.period === null) return [];
  const undated = sums(chosenCells({ ...choice, period: null }).filter(([, , day]) => day === null))("sessions");
  return [
    choice.period[0] > choice.period[1] ? "The period ends before it starts." : "",
    "A session counts on the day it began, and a finding with its first session.",
    data.period > 1 ? `This page is large, so it counts in periods of ${data.period} days.` : "",
    undated > 0 ? `This leaves out ${counted(undated, "session")} with no date.` : "",
  ];
}

function update() {
  showDatesIfChosen();
  const choice = chosen();
  const filters = described(choice);
  const wasFocused = document.activeElement;
  const section = wasFocused?.closest("section");
  for (const list of lists) list.narrow(choice);
  drawFigures(choice);
  const sessions = drawSessions(choice);
  for (const { note, follows } of parts) {
    const ignored = filters.map(([name]) => name).filter((name) => !follows.includes(name));
    note.textContent = `Not narrowed by ${alternatives.format(ignored)}.`;
    note.hidden = ignored.length === 0;
  }
  /** @param {string} noun */
  const matches = (noun) => lists.find((list) => list.tally.noun === noun)?.matches.length ?? 0;
  /** @type {[string, string, number][]} */
  const counts = [
    ["change", "proposal", matches("proposal")],
    ["sessions", "timeline", sessions],
    ["findings", "finding", matches("finding")],
  ];
  const links = counts.flatMap(([id, noun, count], index) => [
    index === 0 ? ": " : ", ",
    count === 0 ? counted(0, noun) : Object.assign(element("a", "", counted(count, noun)), { href: `#${id}` }),
  ]);
  const values = element("b", "", filters.map(([, value]) => value).join(" · "));
  one("span", HTMLElement, scope).replaceChildren(values, ...links, isCut ? " in this page." : ".");
  periodNote.textContent = periodNotes(choice).join(" ");
  periodNote.hidden = choice.period === null;

  scope.hidden = filters.length === 0;
  document.body.classList.toggle("is-narrowed", filters.length > 0);
  // A button that set a filter has been drawn anew, and all above it has changed in height.
  if (section && !wasFocused?.isConnected) arriveAt(section);
  saveInAddress();
}

/** @param {HTMLElement} target */
function arriveAt(target) {
  const focused = target instanceof HTMLDetailsElement ? one("summary", HTMLElement, target) : target;
  if (target instanceof HTMLDetailsElement) target.open = true;
  else target.tabIndex = -1;
  keepClearOfBar();
  focused.focus({ preventScroll: true });
  target.scrollIntoView();
}

/**
 * Filters that hide the target are cleared.
 * @param {string} fragment
 */
function follow(fragment) {
  const target = document.getElementById(fragment.slice(1));
  if (target === null) return;
  dialog.close();
  const list = lists.find((it) => it.root.contains(target));
  if (list?.reveal(target) === false) {
    form.reset();
    list.reveal(target);
  }
  arriveAt(target);
}

/** What stays at the top of the window must not cover what is scrolled to. */
function keepClearOfBar() {
  const height = one("#bar", HTMLElement).offsetHeight || scope.offsetHeight;
  document.documentElement.style.scrollPaddingTop = `${height + 8}px`;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  // The browser would empty the fields only after this event.
  event.preventDefault();
  for (const field of form.elements) {
    if (field instanceof HTMLInputElement || field instanceof HTMLSelectElement) field.value = "";
  }
  if (scope.contains(document.activeElement)) one("select", HTMLElement, form).focus({ preventScroll: true });
  update();
});
document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const { session, place } = target instanceof HTMLButtonElement ? target.dataset : {};
  if (session !== undefined) openTimeline(Number(session), place === undefined ? null : Number(place));
  // A link to the present fragment causes no `hashchange`.
  if (target.closest("a")?.hash === location.hash) follow(location.hash);
});
document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  input("search").focus();
});
addEventListener("hashchange", () => follow(location.hash));
new ResizeObserver(keepClearOfBar).observe(document.body);

for (const link of every("main a")) {
  if (document.getElementById(link.getAttribute("href")?.slice(1) ?? "") === null) link.removeAttribute("href");
}
every(".command").forEach(offerCopy);
document.body.classList.add("is-live");
loadFromAddress();
update();
follow(location.hash);
