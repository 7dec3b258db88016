import { RECONNECTED, request } from "../common/dom.js";

const DOUBLE_CLICK = 600; // milliseconds

/** A grid's marks as the user sees them: the kernel's, under those that are still on their way there. */
export function marking(model, redraw) {
  let travelling = [];
  let refined = -Infinity;
  const unsent = () => Object.assign({}, ...travelling.map(({ changes }) => changes));

  // The browser keeps the marks that are on their way, in case they never arrive and the page is loaded again.
  const key = () => `personsearch marks ${model.get("subject")}`;
  function keep() {
    if (!model.get("subject")) return;
    if (Object.keys(unsent()).length) sessionStorage.setItem(key(), JSON.stringify(unsent()));
    else sessionStorage.removeItem(key());
  }

  function send(action, details) {
    const ticket = String(Math.random());
    travelling.push({ ticket, action, ...details });
    keep();
    request(model, action, { ...details, ticket });
    redraw();
  }

  function marks() {
    return Object.fromEntries(Object.entries({ ...model.get("marks"), ...unsent() }).filter(([, mark]) => mark !== null));
  }

  // A page that is being refined or undone is over: it takes no more marks, and is not refined twice.
  const busy = () => travelling.some(({ action }) => action === "submit" || action === "undo");

  model.on("change:received", () => {
    const wasRefining = travelling.some(({ action }) => action === "submit");
    travelling = travelling.slice(travelling.findIndex(({ ticket }) => ticket === model.get("received")) + 1);
    if (wasRefining && !busy()) refined = performance.now();
    keep();
    redraw();
  });

  /** Marks can be said twice without harm. A refinement cannot, so one that got no answer is left to the user. */
  function sendAgain() {
    const changes = model.get("subject") ? JSON.parse(sessionStorage.getItem(key()) ?? "{}") : unsent();
    travelling = [];
    if (Object.keys(changes).length) send("restore", { changes });
    else redraw();
  }
  addEventListener(RECONNECTED, sendAgain);
  queueMicrotask(sendAgain);

  return {
    marks,
    busy,
    mark: (changes) => busy() || send("mark", { changes }),
    undo: () => send("undo", {}),
    submit() {
      const again = performance.now() - refined < DOUBLE_CLICK && !Object.keys(marks()).length;
      if (busy() || again) return false;
      send("submit", { marks: marks() });
      return true;
    },
    close: () => removeEventListener(RECONNECTED, sendAgain),
  };
}
