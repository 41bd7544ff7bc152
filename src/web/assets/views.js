// What the page shows. Every value becomes a text node, so no record can be markup.

// Characters that could hide or reorder what a person is about to approve.
const HIDDEN = /[^\P{Cc}\n]|[\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu;
const TONES = Object.entries({
  good: ["clean", "holds", "consensus"],
  bad: ["drift", "fails", "stale", "disputed", "declared_but_missing", "mismatch", "rule_violation", "orphan"],
  doubt: ["unknown", "unresolved", "conditional", "waiting"],
});

/** @param {unknown} value */
function text(value) {
  const plain = typeof value === "string" ? value : JSON.stringify(value);
  return plain.replace(HIDDEN, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * `el("p.quiet", ...children)`. A child that is false, null or undefined is left out.
 * @type {(name: string, ...children: unknown[]) => HTMLElement}
 */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const kept = children.flat(2).filter((child) => child !== false && child != null);
  element.append(...kept.map((child) => (child instanceof Node ? child : text(child))));
  return element;
}

/** @param {string} word */
export function pill(word) {
  const tone = TONES.find(([, words]) => words.includes(word))?.[0] ?? "plain";
  return el(`span.pill.${tone}`, word.replaceAll("_", " "));
}

/**
 * `key` finds the button again after the page has been redrawn.
 * @type {(label: string, key: string, onClick: () => void, style?: string) => HTMLElement}
 */
export function button(label, key, onClick, style = "") {
  const element = Object.assign(el(`button${style}`, label), { type: "button", onclick: onClick });
  element.dataset.key = key;
  return element;
}

/** @param {string} at */
function time(at) {
  const [date, isToday] = [new Date(at), new Date(at).toDateString() === new Date().toDateString()];
  return Object.assign(el("time.quiet", isToday ? date.toLocaleTimeString() : date.toLocaleString()), { dateTime: at });
}

/** @param {string} title */
const heading = (title, count = 0) => el("h2", title, count > 0 && el("span.count", count));
/** @type {<T>(items: T[], row: (item: T) => unknown, none?: string) => HTMLElement} */
const list = (items, row, none) => (items.length ? el("ul", items.map(row)) : el("p.quiet", none));
/** @param {Evidence} evidence */
const evidence = ({ source, basis, as_of }) =>
  el("span.evidence", source, ` (${basis}`, basis === "recorded" && [", ", time(as_of)], ")");
/** @param {Claimed} claimed */
const claim = ({ check, verdict }) => check && el("p", el("span.quiet", "Check: "), el("code", check), " ", verdict && pill(verdict));

/** @type {(names: string[], rows: Fields[]) => HTMLElement} */
function table(names, rows) {
  /** @param {unknown} value */
  const cell = (value) => el("td", value === undefined ? "" : text(value));
  const body = el("tbody", rows.map((row) => el("tr", names.map((name) => cell(row[name])))));
  const scroller = el("div.scroll", el("table", el("thead", el("tr", names.map((name) => el("th", name)))), body));
  return Object.assign(scroller, { tabIndex: 0 });
}

/** @param {Records} reply */
export function records(reply) {
  const names = [...new Set(reply.records.flatMap(Object.keys))];
  const notes = ["incomplete", "undecided", "age"].filter((key) => key in reply).map((key) => el("p.doubt", `${key}: `, reply[key]));
  const shown = el("p.quiet", `${reply.records.length} of ${reply.total ?? "many"} records`);
  /** @param {Fields} record */
  const fields = (record) => el("dl", Object.entries(record).map(([name, value]) => [el("dt", name), el("dd", text(value))]));
  return [reply.total === 1 && reply.records.length ? fields(reply.records[0]) : [table(names, reply.records), shown], notes].flat();
}

/** @type {(reply: Hits, open: (hit: Hit) => void) => HTMLElement[]} */
export function hits(reply, open) {
  /** @param {Hit} hit */
  const row = (hit) =>
    el("li", button(hit.id, "", () => open(hit), ".link"), " ", pill(hit.domain), hit.verdict && pill(hit.verdict), hit.stale && pill("stale"), el("p", hit.text));
  const notes = [reply.skipped, reply.incomplete, reply.lexical_only].flat().filter(Boolean);
  return [list(reply.hits, row, "Nothing was found."), ...notes.map((note) => el("p.doubt", note))];
}

/** @param {Plan} plan */
const plan = (plan) => [el("p", el("b", plan.by), " asks to run ", el("b", plan.operation), " ", time(plan.at)), el("pre", plan.preview), claim(plan)];

/** @param {Debate} debate */
function transcript(debate) {
  /** @param {Move} move */
  const row = (move) =>
    el("li", time(move.at), " ", el("b", move.by), " ", pill(move.move), move.open && pill("open"), el("p", move.text ?? move.successor), claim(move));
  return el("ul.moves", [{ ...debate, move: "propose" }, ...debate.moves].map(row));
}

/**
 * A section: what it is drawn from, and how.
 * @type {<T>(pick: (view: View) => T | null | undefined, draw: (data: T, actions: Actions) => unknown) => Section}
 */
const section = (pick, draw) => (view) => {
  const data = pick(view);
  return data ? { data, draw: (actions) => draw(data, actions) } : null;
};

export const SECTIONS = {
  waiting: section(
    ({ journal, admin }) =>
      journal && { admin, plans: journal.plans, debates: journal.debates.filter((debate) => debate.state === "unresolved") },
    ({ admin, plans, debates }, actions) => {
      /** @type {(subject: Fields, shown: () => unknown, yes: string, no: string) => HTMLElement} */
      const choices = (subject, shown, yes, no) =>
        el("p.choices", [true, false].map((isYes) => {
          const [label, key] = [isYes ? yes : no, `${Object.values(subject)} ${isYes}`];
          const choice = button(label, key, () => actions.decide({ ...subject, yes: isYes }, label, shown()), isYes ? ".primary" : "");
          return Object.assign(choice, { disabled: !admin });
        }));
      /** @param {Plan} one */
      const ofPlan = (one) =>
        el("li", plan(one), one.state === "waiting"
          ? choices({ plan: one.id }, () => plan(one), "Approve", "Refuse")
          : el("p", pill("unknown"), " It was started, and may or may not have taken effect."));
      /** @param {Debate} one */
      const ofDebate = (one) =>
        el("li", el("p", pill(one.state), " ", el("b", one.id), " ", one.text), choices({ proposal: one.id }, () => [transcript(one)], "Adopt", "Reject"));
      const items = [...plans.map(ofPlan), ...debates.map(ofDebate)];
      const signIn = !admin && items.length > 0 && el("p", button("Sign in as admin to decide", "sign in", () => actions.signIn(), ".link"));
      return [heading("Waiting for you", items.length), list(items, (item) => item, "Nothing."), signIn];
    },
  ),
  drift: section(
    ({ summary, counts, unknown, drift }) => ({
      summary,
      unknown,
      total: Object.values(counts).reduce((sum, count) => sum + count, 0),
      drift: drift.map((item) => ({ ...item, evidence: item.evidence.map(timeless) })),
    }),
    ({ summary, unknown, total, drift }) => {
      /** @param {Drift} item */
      const row = (item) =>
        el("li",
          el("p", pill(item.kind), " ", el("span.quiet", item.domain), " ", el("b", item.key), " ", item.detail),
          item.fields && table(["field", "declared", "observed"], item.fields),
          el("p.quiet", item.first_seen && ["Since ", time(item.first_seen), ". "], "From ", item.evidence.map((one, place) => [place > 0 && " and ", evidence(one)])),
          item.action && el("p.quiet", "May be mended by ", el("code", item.action.operation, " ", item.action.args)));
      const rows = [...unknown.map((cause) => el("li", pill("unknown"), " ", cause)), ...drift.map(row)];
      const more = total > drift.length && el("p.quiet", `${total - drift.length} more; run reconcile for all.`);
      return [heading("Drift and unknowns", total + unknown.length), el("p.quiet", `Drift: ${summary}`), rows.length > 0 && el("ul", rows), more];
    },
  ),
  debates: section(
    ({ journal }) => (journal?.debates.length ? journal.debates : null),
    (debates) => {
      /** @param {Debate} debate */
      const row = (debate) => {
        const summary = el("summary", pill(debate.state), " ", el("b", debate.id), " ", debate.text);
        summary.dataset.key = debate.id;
        return el("li", Object.assign(el("details", summary, transcript(debate)), { open: ["disputed", "unresolved"].includes(debate.state) }));
      };
      return [heading("Debates"), list(debates, row)];
    },
  ),
  stale: section(
    ({ journal }) => journal?.stale,
    (stale, actions) => {
      /** @param {Stale} entry */
      const why = (entry) => (entry.cause === entry.id ? "its check fails" : `it rests on ${entry.cause}`);
      /** @param {Stale} entry */
      const row = (entry) => el("li", entryLink(entry, actions), " ", entry.text, el("p.quiet", `${entry.kind} by ${entry.by}; ${why(entry)}`));
      return [heading("Stale memory", stale.length), list(stale, row, "No entry's check fails.")];
    },
  ),
  domains: section(
    ({ domains }) => domains.map(({ name, size, unknown, evidence }) => ({ name, size, unknown, evidence: evidence && timeless(evidence) })),
    (domains, actions) => {
      /** @param {Domain} domain */
      const row = (domain) =>
        el("li.row",
          button(domain.name, domain.name, () => actions.show(domain.name, { domain: domain.name }), ".link"),
          domain.size !== "unknown" && el("span", domain.size),
          domain.unknown && pill("unknown"),
          domain.evidence && el("span.quiet", evidence(domain.evidence)));
      return [heading("Domains"), list(domains, row, "There are none.")];
    },
  ),
  todos: section(
    ({ journal }) => journal?.todos,
    (todos, actions) => {
      /** @param {Todo} todo */
      const row = (todo) => {
        const item = el("li.bare", entryLink(todo, actions), " ", todo.text, " ", el("span.quiet", todo.marks));
        item.style.marginInlineStart = `${Math.min(todo.depth, 10) * 1.25}rem`;
        return item;
      };
      return [heading("Todos", todos.length), list(todos, row, "Nothing to do.")];
    },
  ),
  timeline: section(
    ({ journal }) => journal?.timeline,
    (events) => {
      /** @param {Happening} event */
      const row = (event) => el("li.bare", time(event.at), " ", event.type !== "change" && el("b", event.by, " "), event.text);
      return [heading("Timeline"), Object.assign(el("div.scroll", list(events, row, "Nothing has happened yet.")), { tabIndex: 0 })];
    },
  ),
};

/**
 * What is live was read just now, and its time would redraw the page at every reading.
 * @param {Evidence} evidence
 */
const timeless = (evidence) => ({ ...evidence, as_of: evidence.basis === "live" ? "" : evidence.as_of });
/** @type {(entry: { id: string }, actions: Actions) => HTMLElement} */
const entryLink = ({ id }, actions) => button(id, id, () => actions.show(id, { domain: "journal.journal", filter: { id } }), ".link");
