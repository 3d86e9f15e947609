// What every page shares: calls to the API, messages, keys, and moving on to the next session.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export class Refusal extends Error {
  constructor(status, body) {
    super(body.detail);
    Object.assign(this, { status, body });
  }
}

export async function post(path, body) {
  const json = body === undefined ? undefined : JSON.stringify(body);
  const headers = { "Content-Type": "application/json" };
  // A short request outlives its page, so an edit is saved even as the tab closes.
  const keepalive = (json ?? "").length < 20_000;
  const response = await fetch(`/api${path}`, { method: "POST", headers, body: json, keepalive }).catch(() => {
    throw new Refusal(0, { detail: "The server does not answer, so that was not saved. Try again once it is back." });
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => ({ detail: "The server failed. Its terminal says why." }));
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

let fading;
export function toast(message, kind = "") {
  const box = Object.assign($("#toast"), { textContent: message, className: kind, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => (box.hidden = true), Math.max(1200, message.length * (kind ? 120 : 80)));
}

// `note` is shown on the page that opens. Its `verdict`, if any, is what "undo" takes back there.
export function go(path, note = {}) {
  sessionStorage.note = JSON.stringify(note);
  location.assign(path + location.search);
  return new Promise(() => {}); // whatever waits on this belongs to the page that is going
}

export const arrival = JSON.parse(sessionStorage.note ?? "{}");
delete sessionStorage.note;
if (arrival.message) toast(arrival.message);
addEventListener("pageshow", (event) => event.persisted && location.reload());

export async function takeNext(note = {}) {
  const session = await post(`/next${location.search}`);
  if (session) return go(`/sessions/${session.session_id}`, note);
  return go("/", { ...note, message: `${note.message ?? ""} No other session is free.` });
}

export async function takeBack({ session_id, version }) {
  const session = await post(`/sessions/${session_id}/edits`, { version, edit: { kind: "undo" } });
  return go(`/sessions/${session.session_id}`, { message: "Undone." });
}

// A key and a button with the same `data-action` do the same thing.
export function bind(actions, keys) {
  const perform = async (name) => {
    try {
      await actions[name]();
    } catch (error) {
      toast(error.message, "error");
    }
  };
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (button) perform(button.dataset.action);
  });
  document.addEventListener("keydown", (event) => {
    const typing = document.activeElement.matches("input, textarea, select, option") || $("dialog[open]");
    const name = keys[event.key];
    if (!name || typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || name === "down" || name === "up") perform(name);
  });
}
