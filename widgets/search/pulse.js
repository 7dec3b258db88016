import { RECONNECTED, errorBox, request } from "../common/dom.js";

const EVERY = 4000; // milliseconds

function render({ model, el }) {
  let asked = false; // one question at a time, or they would pile up at a busy kernel
  function beat(returned) {
    if (!returned && (asked || document.hidden)) return;
    asked = true;
    request(model, "beat", { returned: Boolean(returned) });
  }
  const timer = setInterval(beat, EVERY, false);
  const answered = () => (asked = false);
  model.on("msg:custom", answered);
  addEventListener(RECONNECTED, answered);
  addEventListener("focus", beat);
  el.append(errorBox(model));
  return () => {
    clearInterval(timer);
    removeEventListener("focus", beat);
    removeEventListener(RECONNECTED, answered);
  };
}

export default { render };
