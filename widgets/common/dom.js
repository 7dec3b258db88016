// What every widget's script needs. Text only ever enters the page as text nodes.

/** The event that a dashboard sends to the window when its kernel can be reached again. */
export const RECONNECTED = "personsearch-reconnected";

/** An element: h("button.ps-button", { onclick, "aria-label": "Play" }, "text", child). */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  // JupyterLab takes keys for itself unless the focused element says otherwise.
  if (tag === "button" || tag === "video" || "tabindex" in attributes) element.dataset.lmSuppressShortcuts = "true";
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

/** Calls `_on_<action>(*buffers, **details)` on the Python widget. */
export function request(model, action, details = {}, buffers = []) {
  model.send({ action, details }, undefined, buffers);
}

/** Calls `draw` now, and whenever one of the traits changes. */
export function follow(model, traits, draw) {
  for (const trait of traits) model.on(`change:${trait}`, () => draw());
  draw();
}

export function blobUrl(bytes, type) {
  return URL.createObjectURL(new Blob([bytes], { type }));
}

/** Shows the widget's `error` trait, and brings it into view. */
export function errorBox(model) {
  const box = h("div.ps-error", { role: "alert" });
  follow(model, ["error"], () => {
    box.textContent = model.get("error");
    if (box.textContent) box.scrollIntoView({ block: "nearest" });
  });
  return box;
}
