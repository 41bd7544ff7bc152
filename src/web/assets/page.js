// Talks to the server, and keeps the page current.

import { SECTIONS, button, el, hits, pill, records } from "./views.js";

const $ = (selector) => document.querySelector(selector);
const drawn = new Map();
let polling;

// Session storage belongs to this origin and tab alone, while a cookie would go to every port of the host.
async function call(route, body, signal) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body), signal });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw Object.assign(new Error(reply.message ?? `HTTP ${response.status}`), { status: response.status });
  return reply;
}

function openDialog(title, children) {
  $("#dialog-title").replaceChildren(el("span", title));
  $("#dialog-body").replaceChildren(el("div", children));
  if (!$("dialog").open) $("dialog").showModal();
  $("dialog form button").focus();
}

async function read(title, tool, args, draw) {
  openDialog(title, el("p.quiet", "Reading…"));
  const shown = $("#dialog-body").firstChild;
  const children = await call("read", { tool, arguments: args }).then(draw, (error) => el("p.bad", error.message));
  // The person may have closed it, or opened something else, in the meantime.
  if (shown.isConnected && $("dialog").open) openDialog(title, children);
}

const actions = {
  show(title, args) {
    read(title, "state_query", { limit: 100, ...args }, (reply) => [
      records(reply),
      reply.next && button("Next page", "", () => actions.show(title, reply.next.arguments)),
    ]);
  },
  // The list may move under the pointer, so the decision is made in a dialog that does not.
  decide(decision, label, shown) {
    const problem = Object.assign(el("p.bad"), { role: "alert" });
    const send = () =>
      call("decide", decision).then(
        () => {
          $("dialog").close();
          $("#waiting").focus();
          follow();
        },
        (error) => problem.replaceChildren(el("span", error.message)),
      );
    openDialog(`${label} this?`, [shown, el("p.choices", button(`Yes, ${label.toLowerCase()} it`, "", send, ".primary")), problem]);
  },
  signIn(problem) {
    $("#login").hidden = false;
    $("#login-error").textContent = typeof problem === "string" ? problem : "";
    $("#login input").focus();
  },
};

function draw(view) {
  const focused = document.activeElement;
  const [key, holder] = [focused.dataset.key, focused.closest("section")];
  for (const [id, section] of Object.entries(SECTIONS)) {
    const [data, element] = [section.pick(view), $(`#${id}`)];
    element.hidden = !data;
    if (data && drawn.get(id) !== JSON.stringify(data)) {
      const opened = [...element.querySelectorAll("details[open] > summary")].map((summary) => summary.dataset.key);
      element.replaceChildren(el("div", section.draw(data, actions)));
      for (const summary of element.querySelectorAll("summary")) summary.parentNode.open ||= opened.includes(summary.dataset.key);
      drawn.set(id, JSON.stringify(data));
    }
  }
  if (key && !focused.isConnected) [...holder.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key)?.focus();
  const waiting = $("#waiting").hidden ? 0 : $("#waiting").querySelectorAll(".choices").length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${view.system}: ${view.verdict}`;
  $("#system").replaceChildren(el("span", view.system));
  $("#verdict").replaceChildren(pill(view.verdict));
  $("#search").hidden = !view.search;
  $("main").hidden = false;
}

// What is on the page is not known to be true once the server is out of reach, and must not look so.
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
      const view = await call("view", { version }, AbortSignal.any([signal, AbortSignal.timeout(90_000)]));
      draw(view);
      setConnected(true, "live");
      version = view.version;
    } catch (error) {
      if (signal.aborted) return;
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
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  setTheme(localStorage.getItem("theme"));
};
$("#login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", event.target.token.value.trim().replace(/[^!-~]/g, "?"));
  event.target.reset();
  event.target.hidden = true;
  follow();
};
$("#search").onsubmit = (event) => {
  event.preventDefault();
  const open = (hit) => actions.show(hit.id, { domain: hit.domain, filter: { id: hit.id } });
  read(`Search: ${event.target.q.value}`, "state_search", { q: event.target.q.value, limit: 20 }, (reply) => hits(reply, open));
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target.matches("input") || $("dialog").open) return;
  event.preventDefault();
  $("#search input").focus();
};
window.onhashchange = start;

setTheme(localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
start();
