// Talks to the server, and keeps the page current.

import { SECTIONS, button, el, hits, pill, records } from "./views.js";

/** @type {<T extends HTMLElement>(selector: string, kind: new () => T) => T} */
function find(selector, kind) {
  const element = document.querySelector(selector);
  if (element instanceof kind) return element;
  throw new Error(`the page has no ${selector}`);
}

/** @param {string} selector */
const $ = (selector) => find(selector, HTMLElement);
const dialog = find("dialog", HTMLDialogElement);
/** @type {Map<string, string>} */
const drawn = new Map();
/** @type {AbortController | undefined} */
let polling;

/**
 * Session storage belongs to this origin and tab alone, while a cookie would go to every port of the host.
 * @type {<Reply>(route: string, body: Fields, signal?: AbortSignal) => Promise<Reply>}
 */
async function call(route, body, signal) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body), signal });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw Object.assign(new Error(reply.message ?? `HTTP ${response.status}`), { status: response.status });
  return reply;
}

/** @type {(title: string, children: unknown) => void} */
function openDialog(title, children) {
  $("#dialog-title").replaceChildren(el("span", title));
  $("#dialog-body").replaceChildren(el("div", children));
  if (!dialog.open) dialog.showModal();
  $("dialog form button").focus();
}

/** @type {<Reply>(title: string, tool: string, args: Fields, draw: (reply: Reply) => unknown) => Promise<void>} */
async function read(title, tool, args, draw) {
  openDialog(title, el("p.quiet", "Reading…"));
  const shown = $("#dialog-body").firstChild;
  const children = await call("read", { tool, arguments: args }).then((reply) => draw(reply), (error) => el("p.bad", error.message));
  // The person may have closed it, or opened something else, in the meantime.
  if (shown?.isConnected && dialog.open) openDialog(title, children);
}

/** @type {Actions} */
const actions = {
  show(title, args) {
    read(title, "state_query", { limit: 100, ...args }, (/** @type {Records} */ { next, ...reply }) => [
      records(reply),
      next && button("Next page", "", () => actions.show(title, next.arguments)),
    ]);
  },
  // The list may move under the pointer, so the decision is made in a dialog that does not.
  decide(decision, label, shown) {
    const problem = Object.assign(el("p.bad"), { role: "alert" });
    const send = () =>
      call("decide", decision).then(
        () => {
          dialog.close();
          $("#waiting").focus();
          follow();
        },
        (error) => problem.replaceChildren(el("span", error.message)),
      );
    openDialog(`${label} this?`, [shown, el("p.choices", button(`Yes, ${label.toLowerCase()} it`, "", send, ".primary")), problem]);
  },
  signIn(problem = "") {
    $("#login").hidden = false;
    $("#login-error").textContent = problem;
    $("#login input").focus();
  },
};

/** @param {View} view */
function draw(view) {
  const focused = document.activeElement;
  const [key, holder] = [focused?.getAttribute("data-key"), focused?.closest("section")];
  for (const [id, section] of Object.entries(SECTIONS)) {
    const [picked, element] = [section(view), $(`#${id}`)];
    element.hidden = !picked;
    if (picked && drawn.get(id) !== JSON.stringify(picked.data)) {
      const folds = () => [...element.querySelectorAll("details")].map((fold) => ({ fold, key: fold.querySelector("summary")?.dataset.key }));
      const opened = folds().filter(({ fold }) => fold.open).map(({ key }) => key);
      element.replaceChildren(el("div", picked.draw(actions)));
      for (const { fold, key } of folds()) fold.open ||= opened.includes(key);
      drawn.set(id, JSON.stringify(picked.data));
    }
  }
  const again = key && !focused?.isConnected && holder?.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (again instanceof HTMLElement) again.focus();
  const waiting = $("#waiting").hidden ? 0 : $("#waiting").querySelectorAll(".choices").length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${view.system}: ${view.verdict}`;
  $("#system").replaceChildren(el("span", view.system));
  $("#verdict").replaceChildren(pill(view.verdict));
  $("#search").hidden = !view.search;
  $("main").hidden = false;
}

/**
 * What is on the page is not known to be true once the server is out of reach, and must not look so.
 * @type {(isConnected: boolean, words: string) => void}
 */
function setConnected(isConnected, words) {
  if ($("#link").textContent !== words) $("#link").textContent = words;
  document.body.classList.toggle("cut-off", !isConnected);
  if (isConnected) return;
  $("#verdict").replaceChildren(pill("unknown"));
  document.title = "state-rag-mcp: unknown";
}

// The server answers when something has changed.
async function follow() {
  polling?.abort();
  const { signal } = (polling = new AbortController());
  for (let version; !signal.aborted; ) {
    try {
      /** @type {View} */
      const view = await call("view", { version }, AbortSignal.any([signal, AbortSignal.timeout(90_000)]));
      draw(view);
      setConnected(true, "live");
      version = view.version;
    } catch (thrown) {
      if (signal.aborted) return;
      const error = /** @type {Error & { status?: number }} */ (thrown);
      if (error.status === 401) {
        const wasWrong = sessionStorage.getItem("token") !== null;
        sessionStorage.removeItem("token");
        $("main").hidden = true;
        setConnected(false, "");
        if (wasWrong) follow();
        return actions.signIn(wasWrong ? "That token is not valid." : $("#login-error").textContent);
      }
      setConnected(false, `not connected: ${error.message}`);
      version = undefined;
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  $("#theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
}

async function start() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    history.replaceState(null, "", location.pathname);
    await call("login", { key }).then(
      ({ token }) => sessionStorage.setItem("token", token),
      () => actions.signIn("That link has been used. A restart of the server prints a new one."),
    );
  }
  follow();
}

$("#theme").onclick = () => {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("theme", theme);
  setTheme(theme);
};
$("#login").onsubmit = (event) => {
  event.preventDefault();
  const input = find("#login input", HTMLInputElement);
  sessionStorage.setItem("token", input.value.trim().replace(/[^!-~]/g, "?"));
  input.value = "";
  $("#login").hidden = true;
  follow();
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  const q = find("#search input", HTMLInputElement).value;
  /** @param {Hit} hit */
  const open = (hit) => actions.show(hit.id, { domain: hit.domain, filter: { id: hit.id } });
  read(`Search: ${q}`, "state_search", { q, limit: 20 }, (/** @type {Hits} */ reply) => hits(reply, open));
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement || dialog.open) return;
  event.preventDefault();
  $("#search input").focus();
};
window.onhashchange = start;

setTheme(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
start();
