// Sends a session's edits one at a time, and redraws the page without disturbing what is being typed.
import { $, $$, post, toast } from "./common.js";

export const sessionPath = () => `/sessions/${$("#page").dataset.session}`;
export const isEdited = (field) => field.value !== (field.sent ?? field.defaultValue);

let last = Promise.resolve(true);
let waiting = 0;

// The request under way outlives the page, but those behind it would not.
addEventListener("beforeunload", (event) => waiting > 1 && !sessionStorage.note && event.preventDefault());

// Runs `step` after those before it. If one fails, those already waiting do not run: an "accept" must not
// overtake an edit that was refused.
export function inTurn(step) {
  const mine = last.then(async (fine) => {
    try {
      return fine && (await step()) !== null;
    } catch (error) {
      toast(error.message, "error");
      return false;
    }
  });
  last = mine;
  waiting += 1;
  mine.then(() => {
    waiting -= 1;
    if (!waiting) last = Promise.resolve(true);
  });
  return mine;
}

// Gives the session as it is after the edit, or null if the reviewer gave way in a conflict.
export async function submit(edit, version = $("#page").dataset.version) {
  try {
    return await post(`${sessionPath()}/edits`, { version, edit });
  } catch (error) {
    if (error.status !== 409) throw error;
    const { current } = error.body;
    if (await insists(edit, current)) return submit(edit, current.version);
    await redraw(current);
    return null;
  }
}

function insists(edit, current) {
  const dialog = $("#conflict");
  const turns = current.candidate?.turns ?? [];
  const turn = turns.find((turn) => turn.turn_id === edit.turn_id);
  const { kind, turn_id, ...details } = edit;
  const label = (turn) => `${turn.turn}. ${turn.utterance} (${turn.turn_type}, on ${turn.depends_on.join(", ") || "none"})`;
  const now = turn && "text" in edit ? turn[kind] : (turn ? [turn] : turns).map(label).join("\n");
  const latest = current.history.at(-1);
  $("#theirs").textContent = `${now ?? ""}\n\nStatus: ${current.review_status}`;
  if (latest) $("#theirs").textContent += `\nLast review: ${latest.action}, by ${latest.reviewer}`;
  $("#yours").textContent = edit.text ?? [kind, ...Object.entries(details).map((pair) => pair.join(": "))].join("\n");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yours")));
}

export async function redraw(session) {
  const address = `/sessions/${session.session_id}${location.search}`;
  if (!session.candidate) return location.assign(address);
  Object.assign($("#page").dataset, { session: session.session_id, version: session.version });
  const html = await (await fetch(address)).text();
  const fresh = $("#page", new DOMParser().parseFromString(html, "text/html"));
  const restore = remember();
  $("#page").replaceWith(fresh);
  restore();
  history.replaceState(null, "", address);
}

// Notes the selection, the scroll positions and the fields in use, and gives the function that puts them back.
function remember() {
  const scrolled = $$("[data-scrolls]").map((box) => [box.id, box.scrollTop]);
  const selected = $(".turn.selected")?.dataset.turn;
  const merging = $("#merge").open;
  const inUse = $$("#page :is(input, textarea, select)").filter((field) => field.matches(":focus") || isText(field));
  const fields = inUse.map((field) => {
    const { name, value, selectionStart, selectionEnd } = field;
    const turn = field.closest(".turn")?.dataset.turn;
    const kept = { focused: field.matches(":focus"), typed: isText(field), value, selectionStart, selectionEnd };
    field.sent = value; // or its removal from the page would save it
    return [`${turn ? `[data-turn="${turn}"] ` : "#page "}[name=${name}]`, kept];
  });
  return () => {
    ($(`[data-turn="${selected}"]`) ?? $$(".turn:not(.dropped)").at(-1)).classList.add("selected");
    if (merging) $("#merge").showModal();
    for (const [selector, { focused, typed, value, selectionStart, selectionEnd }] of fields) {
      const field = $(selector);
      if (!field) continue;
      field.closest(".editor")?.removeAttribute("hidden");
      if (typed) field.value = value;
      if (focused) field.focus();
      field.setSelectionRange?.(selectionStart, selectionEnd);
    }
    for (const [id, top] of scrolled) $(`#${id}`).scrollTop = top;
  };
}

const isText = (field) => !field.matches("select") && isEdited(field);
