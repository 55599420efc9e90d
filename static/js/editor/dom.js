const SVG = "http://www.w3.org/2000/svg";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

/** Strings among the children become text, never markup. */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

export const byId = (id) => document.getElementById(id);
export const pageSettings = () => JSON.parse(byId("editor-settings").textContent);

/** The second click of a double click would land on the next triplet. */
export function onSingleClick(node, action) {
  node?.addEventListener("click", (event) => event.detail > 1 || action(event));
}

export function bindDialogs() {
  for (const button of document.querySelectorAll("[data-opens]")) {
    button.addEventListener("click", () => byId(button.dataset.opens).showModal());
  }
}

/** From 1 to 9, or else 0. On French keyboards the top row gives digits only with Shift. */
export const digitOf = ({ key, code }) => Number(/^[1-9]$/.test(key) ? key : (code.match(/^Digit([1-9])$/)?.[1] ?? 0));
