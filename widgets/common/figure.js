import { h } from "./dom.js";

/** Makes `el` a card that holds `parts`, and returns its title and its note. */
export function figureCard(el, kind, ...parts) {
  const heading = [h("div.ps-figure-title"), h("div.ps-figure-note")];
  el.classList.add("ps-figure", kind);
  el.append(...heading, ...parts);
  return heading;
}
