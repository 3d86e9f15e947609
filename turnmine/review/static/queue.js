// The keys and filters of the pages around a session.
import { $, $$, arrival, bind, takeBack, takeNext } from "./common.js";

function move(step) {
  const links = $$("a.open");
  links[Math.max(0, links.indexOf(document.activeElement) + step)]?.focus();
}

function undo() {
  const flag = $("[data-action=undo]")?.dataset;
  const verdict = flag ? { session_id: flag.session, version: flag.version } : arrival.verdict;
  return verdict && takeBack(verdict);
}

bind({ down: () => move(1), up: () => move(-1), next: takeNext, undo }, { j: "down", k: "up", n: "next", u: "undo" });
$$(".filters select").forEach((select) => select.addEventListener("change", () => select.form.requestSubmit()));
