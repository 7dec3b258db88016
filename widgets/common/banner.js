import { errorBox } from "./dom.js";

/** ipywidgets says that a toggle button is down with a class alone, which a screen reader cannot see. */
function announceToggles() {
  let due = false;
  function announce() {
    due = false;
    for (const button of document.querySelectorAll(".ps-panel .widget-toggle-button")) {
      const pressed = String(button.classList.contains("mod-active"));
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
    }
  }
  const observer = new MutationObserver(() => (due ||= requestAnimationFrame(announce)));
  observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["class"] });
  return observer;
}

export default {
  render({ model, el }) {
    globalThis[Symbol.for("personsearch.toggles")] ??= announceToggles();
    el.append(errorBox(model));
  },
};
