import { errorBox, follow, h, request } from "../common/dom.js";

// The timeline is one tab stop. Arrow keys move between its hits, and Enter or the space bar plays one.
function render({ model, el }) {
  const list = h("div.ps-recordings", { onkeydown, onfocusin });
  const hits = () => [...list.querySelectorAll(".ps-hit")];
  const key = (name, text) => h("span", {}, h(`i.ps-key-${name}`), text);
  const legend = h("div.ps-legend", {}, key("seen", "seen (upper lane)"), key("heard", "heard (lower lane)"), key("confirmed", "confirmed"), key("suggested", "suggested"));

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step) return;
    hits()[hits().indexOf(event.target) + step]?.focus();
    event.preventDefault();
  }

  function onfocusin({ target }) {
    for (const hit of hits()) hit.tabIndex = hit === target ? 0 : -1;
  }

  function drawHit({ clip, start, end, seen, heard, status, text }, { file, duration }) {
    const [left, width] = duration ? [start / duration, (end - start) / duration] : [0, 1]; // a photo has no length
    function onclick() {
      for (const other of hits()) other.classList.toggle("ps-selected", other === button);
      request(model, "pick", { clip, start, end });
    }
    const style = `left: min(${100 * left}%, 100% - 6px); width: ${100 * width}%`;
    const attributes = { style, onclick, tabindex: -1, title: text, "aria-label": `Play ${file}, ${text}` };
    const button = h(`button.ps-hit.ps-${status}`, attributes, seen && h("i.ps-seen"), heard && h("i.ps-heard"));
    return button;
  }

  const drawRecording = (recording) =>
    h(
      "div.ps-recording",
      {},
      h("div.ps-file", {}, h("bdi", {}, recording.file), h("span", {}, recording.length)),
      h("div.ps-track", {}, ...recording.hits.map((hit) => drawHit(hit, recording))),
    );

  follow(model, ["recordings"], () => {
    list.replaceChildren(...model.get("recordings").map(drawRecording));
    legend.style.display = list.firstChild ? "" : "none";
    hits()[0]?.setAttribute("tabindex", 0);
  });
  el.append(h("div.ps-timeline", {}, errorBox(model), legend, list));
}

export default { render };
