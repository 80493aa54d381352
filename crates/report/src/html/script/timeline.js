// The table of sessions, and each one's timeline in a dialog.

import { data } from "./data.js";
import { button, element, every, offerCopy, one, shape } from "./dom.js";
import { failedColumn, fill } from "./figures.js";
import { isFound, passes } from "./filters.js";
import { Table } from "./table.js";
import { clock, counted, DAY_MS, date, dollars, grouped, rate } from "./words.js";

/**
 * @import { Moment, Session } from "./data.js"
 * @import { Choice } from "./filters.js"
 * @import { Column } from "./table.js"
 */

export const dialog = one("#timeline", HTMLDialogElement);
const FAILED_LANE = "failed call";
/** An id comes from a log, so only one that a shell takes as a plain word gets a command. */
const PLAIN_WORD = /^[a-z0-9][\w.:-]*$/i;

/** @param {number} seconds */
function dayOf(seconds) {
  return Math.floor((seconds * 1000) / DAY_MS);
}

/** @param {Session} session */
function started({ start }) {
  return start === null ? "no date" : `${date(dayOf(start))} ${clock(start).slice(0, 5)}`;
}

/**
 * @param {Session} session
 * @param {number | null} place
 * @param {(place: number) => void} goTo
 */
function lanes(session, place, goTo) {
  /** @param {number} at */
  const x = (at) => `${(100 * (at - 1)) / Math.max(1, session.calls - 1)}%`;
  const names = Object.keys(session.lanes).sort(
    (name, other) => Number(other === FAILED_LANE) - Number(name === FAILED_LANE),
  );
  const rows = names.flatMap((name) => {
    const marks = session.lanes[name].map((at) =>
      name === FAILED_LANE
        ? shape("line", { class: "tick", x1: x(at), x2: x(at), y1: "20%", y2: "80%" })
        : shape("circle", { cx: x(at), cy: "50%", r: 4 }),
    );
    const here = place === null ? [] : [shape("line", { class: "here", x1: x(place), x2: x(place), y2: "100%" })];
    const lane = shape(
      "svg",
      { class: "lane" },
      shape("line", { x2: "100%", y1: "50%", y2: "50%" }),
      ...here,
      ...marks,
    );
    lane.addEventListener("click", (event) => {
      const { left, width } = lane.getBoundingClientRect();
      goTo(1 + ((event.clientX - left) / width) * (session.calls - 1));
    });
    return [element("span", "", name), lane];
  });
  const axis = element("div", "axis muted", element("span", "", "call 1"), element("span", "", grouped(session.calls)));
  return Object.assign(element("div", "lanes", ...rows, axis), { ariaHidden: "true", hidden: names.length === 0 });
}

/**
 * @param {Session} session
 * @param {Moment} moment
 */
function momentLine({ start }, [place, seconds, tool, target, outcome, message, categories]) {
  const at = start === null || seconds === null ? null : start + seconds;
  const later = at === null || start === null || dayOf(at) === dayOf(start) ? "" : `${date(dayOf(at))} `;
  const when = element(
    "span",
    "muted",
    outcome ? `#${place} ` : "",
    element("span", "of", at === null ? "" : later + clock(at)),
  );
  const tags = categories.flatMap((name) => [" ", element("span", "tag", name)]);
  const what = outcome
    ? [
        element("b", "", tool),
        " ",
        target && element("code", "", target),
        element("div", "", element("i", "", outcome), ...tags, " ", message),
      ]
    : ["A finding", ...tags];
  return element("li", /^(error|denied|timeout)/.test(outcome) ? "failed" : "", when, element("div", "", ...what));
}

/**
 * The lines, with the gaps between them.
 * @param {Session} session
 * @param {HTMLElement[]} lines
 */
function withGaps({ rows, calls }, lines) {
  /** @param {number} count */
  const gap = (count) => (count > 0 ? [element("li", "gap muted", counted(count, "other call"))] : []);
  let listed = 0;
  const all = rows.flatMap(([place, , , , outcome], index) => {
    const before = gap(place - listed - (outcome ? 1 : 0));
    listed = place;
    return [...before, lines[index]];
  });
  return element("ol", "moments", ...all, ...gap(calls - listed));
}

/** @param {number} number */
function findingLinks(number) {
  const found = new Set(every(`.finding [data-session="${number}"]`).flatMap((it) => it.closest(".finding") ?? []));
  const links = [...found].map((finding) => {
    const summary = [...(finding.querySelector("summary span span")?.childNodes ?? [])].map((it) => it.cloneNode(true));
    return element("li", "", Object.assign(element("a", "", ...summary), { href: `#${finding.id}` }));
  });
  return links.length === 0 ? [] : [element("h3", "", "Its findings in this page"), element("ul", "", ...links)];
}

/**
 * @param {number} number
 * @param {number | null} place The call to point at.
 */
export function openTimeline(number, place) {
  const session = data.sessions[number];
  const lines = session.rows.map((moment) => momentLine(session, moment));
  /** @param {number} wanted */
  const goTo = (wanted) => {
    const distances = session.rows.map(([at]) => Math.abs(at - wanted));
    const calls = distances.map((distance, index) => (session.rows[index][4] ? distance : distance + 0.5));
    const line = lines[calls.indexOf(Math.min(...calls))];
    for (const other of lines) other.ariaCurrent = other === line ? "true" : null;
    line.tabIndex = -1;
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: "center" });
  };
  const facts = [
    counted(session.calls, "call"),
    ...(session.known > 0 ? [`${rate(session.failed, session.known, "failed")}`] : []),
    counted(session.wasted, "wasted step"),
    ...(session.nanos === null ? [] : [`at least ${dollars(session.nanos)}`]),
  ];
  const title = Object.assign(element("h2", "", [...session.where, started(session)].join(" · ")), {
    id: "timeline-title",
  });
  const cut = session.unlisted ? ` This page has no room for ${grouped(session.unlisted)} more of them.` : "";
  const command = PLAIN_WORD.test(session.id) ? [element("pre", "command", `failstream show ${session.id}`)] : [];
  const body = element(
    "div",
    "scrolled",
    withGaps(session, lines),
    element(
      "p",
      "muted",
      `These are the calls that failed, that a finding names, or that surround a proposal's evidence.${cut}`,
    ),
    ...findingLinks(number),
    ...(command.length > 0 ? command : [element("p", "muted", session.id)]),
  );
  body.tabIndex = 0;
  command.forEach(offerCopy);
  const head = element(
    "div",
    "head",
    title,
    button("Close", () => dialog.close()),
  );
  dialog.replaceChildren(head, element("p", "muted", facts.join(" · ")), lanes(session, place, goTo), body);
  dialog.showModal();
  if (place !== null) goTo(place);
}

/** @type {Column<Session>[]} */
const sessionColumns = [
  {
    title: "Session",
    key: (it) => it.start,
    cell: (it) => [
      button(started(it), () => openTimeline(data.sessions.indexOf(it), null), "plain link"),
      element("div", "muted", it.where.join(" · ")),
    ],
  },
  { title: "Wasted steps", key: (it) => it.wasted, cell: (it) => [grouped(it.wasted)] },
  failedColumn((it) => [it.failed, it.known]),
  { title: "Spend", key: (it) => it.nanos, cell: (it) => [it.nanos === null ? "unknown" : dollars(it.nanos)] },
];
const sessionTable = new Table("session", sessionColumns, 1);
fill(
  "sessions",
  element("p", "muted", "Choose one to see its timeline. Those with no failed call, finding or evidence are left out."),
  sessionTable.element,
);

/** @type {string[]} */
const sessionTexts = [];

/** @param {Choice} choice */
export function drawSessions(choice) {
  const lane = choice.category === null ? null : data.categories[choice.category].name;
  const sessions = data.sessions.filter(({ id, project, agent, where, start, lanes: own, rows }, index) => {
    const text = () =>
      (sessionTexts[index] ??= [id, where, rows.map((row) => row.slice(2))].flat(3).join(" ").toLowerCase());
    const days = start === null ? [] : [dayOf(start), dayOf(start)];
    return (
      passes(choice, [project, agent, null, days]) &&
      (lane === null || Object.hasOwn(own, lane)) &&
      isFound(choice, text)
    );
  });
  sessionTable.show(sessions, sessions.length < data.sessions.length);
  return sessions.length;
}
