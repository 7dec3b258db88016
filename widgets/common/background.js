import { follow, h, request } from "./dom.js";

function render({ model, el }) {
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const text = h("span");
  const onclick = () => request(model, model.get("status").state === "busy" ? "stop" : "resume");
  const button = h("button", { onclick });
  el.classList.add("ps-background");
  el.append(bar, text, button);
  follow(model, ["status"], () => {
    const status = model.get("status");
    [el.dataset.state, bar.value, text.textContent] = [status.state, status.share, status.text];
    button.textContent = status.state === "busy" ? "Stop" : "Carry on";
  });
  request(model, "ready");
}

export default { render };
