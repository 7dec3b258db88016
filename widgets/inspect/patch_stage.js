import { blobUrl, follow, h } from "../common/dom.js";

const STEP = 4; // pixels of the picture for an arrow key, and four times that with Shift
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY = { eye: "Eye candidate", mouth: "Mouth candidate", seen: "Seen", inferred: "Inferred", rejected: "Rejected group" };

function shape(tag, attributes, title) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (title) element.appendChild(shape("title", {})).textContent = title;
  return element;
}

function candidateShape({ name, at: [x, y], width, votes }) {
  const opacity = Math.min(1, 0.3 + votes / 30);
  const title = `${name}: ${votes} votes`;
  if (name !== "mouth") return shape("circle", { class: "eye", cx: x, cy: y, r: width / 3.5, opacity }, title);
  return shape("rect", { class: "mouth", x: x - width / 2, y: y - width / 5, width, height: width / 2.5, opacity }, title);
}

function graphShapes({ nodes, seen, objection }) {
  if (objection) return [shape("polygon", { class: "rejected", points: nodes.join(" ") }, `Rejected: ${objection}`)];
  const kind = (...ends) => (ends.every((end) => seen[end]) ? "seen" : "inferred");
  return [
    ...nodes.map((node, i) => shape("path", { class: kind(i, (i + 1) % 3), d: `M${node}L${nodes[(i + 1) % 3]}` })),
    ...nodes.map(([cx, cy], i) => shape("circle", { class: `node ${kind(i)}`, cx, cy, r: seen[i] ? 2.6 : 4 })),
  ];
}

function render({ model, el }) {
  const [picture, working] = [h("img", { alt: "", draggable: "false" }), shape("svg", { "aria-hidden": true })];
  const handle = h("div.ps-patch", { tabindex: 0, role: "application", "aria-label": "The patch: arrow keys move it" });
  const stage = h("div.ps-patch-stage", {}, picture, working, handle);
  const key = Object.entries(KEY).map(([kind, text]) => h("span", {}, h(`i.${kind}`), text));
  el.classList.add("ps-patch-view");
  el.append(stage, h("div.ps-patch-key", {}, ...key));
  const size = () => model.get("scene").size ?? [1, 1];
  let grip = null; // from the pointer to the patch's centre, during a drag

  function move(centre) {
    model.set("value", centre.map((at, side) => Math.min(Math.max(at, 0), size()[side])));
    model.save_changes(); // held back while the kernel is busy, so a fast drag builds no queue
  }

  function pointer({ clientX, clientY }) {
    const { left, top, width } = stage.getBoundingClientRect();
    return [clientX - left, clientY - top].map((at) => (at * size()[0]) / width);
  }

  const drag = (event) => grip && move(pointer(event).map((at, side) => at + grip[side]));
  stage.addEventListener("pointerdown", (event) => {
    grip = event.target === handle ? pointer(event).map((at, side) => model.get("value")[side] - at) : [0, 0];
    stage.setPointerCapture(event.pointerId);
    handle.focus({ preventScroll: true });
    event.preventDefault();
    drag(event);
  });
  stage.addEventListener("pointermove", drag);
  stage.addEventListener("lostpointercapture", () => (grip = null));
  handle.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    move(model.get("value").map((at, side) => at + ARROWS[event.key][side] * STEP * (event.shiftKey ? 4 : 1)));
  });

  follow(model, ["scene"], () => {
    const scene = model.get("scene");
    if (!scene.picture) return;
    URL.revokeObjectURL(picture.src);
    picture.src = blobUrl(scene.picture, "image/jpeg");
    stage.style.aspectRatio = scene.size.join("/");
    working.setAttribute("viewBox", `-0.5 -0.5 ${scene.size.join(" ")}`);
    working.replaceChildren(...scene.candidates.map(candidateShape), ...scene.graphs.flatMap(graphShapes));
  });
  follow(model, ["value", "scene"], () => {
    const percent = (pair) => pair.map((length, side) => `${(100 * length) / size()[side]}%`);
    [handle.style.left, handle.style.top] = percent(model.get("value"));
    [handle.style.width, handle.style.height] = percent(model.get("scene").patch ?? [0, 0]);
  });
  return () => URL.revokeObjectURL(picture.src);
}

export default { render };
