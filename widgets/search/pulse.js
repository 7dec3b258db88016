import { errorBox, request } from "../common/dom.js";

const EVERY = 4000; // milliseconds

function render({ model, el }) {
  let asked = false; // one question at a time, or they would pile up at a busy kernel
  function beat() {
    if (asked || document.hidden) return;
    asked = true;
    request(model, "beat");
  }
  const timer = setInterval(beat, EVERY);
  model.on("msg:custom", () => (asked = false));
  addEventListener("focus", beat);
  el.append(errorBox(model));
  return () => {
    clearInterval(timer);
    removeEventListener("focus", beat);
  };
}

export default { render };
