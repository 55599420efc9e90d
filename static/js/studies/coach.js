import { byId, html } from "../editor/dom.js";

/** Says what to do next in a practice. */
export function coach(text, mistaken = false) {
  const node = byId("coach");
  node.classList.toggle("mistaken", mistaken);
  if (node.textContent !== text) node.replaceChildren(html("span", {}, text));
}
