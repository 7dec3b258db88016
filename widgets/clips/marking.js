import { request } from "../common/dom.js";

const DOUBLE_CLICK = 600; // milliseconds

/** A grid's marks as the user sees them: the kernel's, under those that are still on their way there. */
export function marking(model, redraw) {
  let travelling = [];
  let refined = -Infinity;

  function send(action, details) {
    const ticket = String(Math.random());
    travelling.push({ ticket, action, ...details });
    request(model, action, { ...details, ticket });
    redraw();
  }

  function marks() {
    const all = Object.assign({}, model.get("marks"), ...travelling.map(({ changes }) => changes));
    return Object.fromEntries(Object.entries(all).filter(([, mark]) => mark !== null));
  }

  // The page that is being refined is over: it takes no more marks, and is not refined twice.
  const busy = () => travelling.some(({ action }) => action === "submit");

  model.on("change:received", () => {
    const wasBusy = busy();
    travelling = travelling.slice(travelling.findIndex(({ ticket }) => ticket === model.get("received")) + 1);
    if (wasBusy && !busy()) refined = performance.now();
    redraw();
  });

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
  };
}
