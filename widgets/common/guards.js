// What holds for every widget of a page. The dashboards load it before any widget, and elsewhere each panel brings it.

const ANYWIDGET_PATIENCE = 2000; // milliseconds

/** anywidget gives up on a widget that has not started within 2 s, and then drops all its messages for good. */
function waitForSlowWidgets() {
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (milliseconds) => (milliseconds === ANYWIDGET_PATIENCE && /anywidget/.test(new Error().stack) ? new AbortController().signal : timeout(milliseconds));
}

/** The second click of a double click does nothing, even if the first has put another button under the pointer. */
function actOncePerGesture() {
  const acts = (target) => target.closest?.(":is(.ps-panel, .ps-grid) :is(button, a):not(.ps-repeats)");
  const drop = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => event.detail > 1 && acts(event.target) && drop(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && acts(event.target) && drop(event), true);
}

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
  observer.observe(document.documentElement, { subtree: true, childList: true, attributeFilter: ["class"] });
}

export function guardPage() {
  if (globalThis[Symbol.for("personsearch.guards")]) return;
  globalThis[Symbol.for("personsearch.guards")] = true;
  waitForSlowWidgets();
  actOncePerGesture();
  announceToggles();
}
