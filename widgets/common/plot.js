import { blobUrl, errorBox, follow, h, request } from "./dom.js";
import { figureCard } from "./figure.js";

// One for the page: plotly.js, from the dashboards' server, or else from the kernel of whichever plot asks first.
const library = (globalThis[Symbol.for("personsearch.plotly")] ??= { asked: -Infinity, ...Promise.withResolvers() });

function load(address) {
  library.asked = Infinity;
  // A broken connection must not leave the charts blank. The browser remembers a failed address, so each try has its own.
  const tryAgain = () => setTimeout(load, 1000, new URL(`#${Date.now()}`, address).href);
  import(address).then(() => library.resolve(window.Plotly), tryAgain);
}

function initialize({ model }) {
  model.on("msg:custom", (_, [bytes]) => library.asked < Infinity && load(blobUrl(bytes, "text/javascript")));
}

function fetchLibrary(model) {
  if (performance.now() - library.asked < 15_000) return; // after that, the kernel that was asked may have gone
  const served = document.querySelector('meta[name="personsearch-plotly"]');
  if (served) return load(new URL(served.content, location).href);
  library.asked = performance.now();
  request(model, "library");
}

/** The model's figure, with each colour of the palette as the page's theme has it. */
function themed(model, el) {
  const style = getComputedStyle(el);
  const now = (name) => style.getPropertyValue(`--ps-${name}`).match(/\w\w/g).map((pair) => parseInt(pair, 16));
  const colours = new Map(Object.entries(model.get("palette")).map(([name, light]) => [light, now(name)]));
  return JSON.parse(model.get("spec").replace(/(?<="rgba\()\d+,\d+,\d+/g, (light) => colours.get(light) ?? light));
}

/** For each trace with something to read, the places that the arrow keys visit. A heat map's rows are series too. */
function series(graph) {
  const all = graph._fullData.flatMap((data, trace) => {
    if (data.visible !== true || data.hoverinfo === "skip") return [];
    const stops = (values, ...row) => Array.from(values ?? [], (_, i) => ({ trace, point: [...row, i], data }));
    return data.z ? data.z.map((row, i) => stops(row, i)) : [stops(data.y)];
  });
  return all.filter((stops) => stops.length);
}

/** About how much room plotly takes from the plot for a legend: one row, or else columns as wide as the widest entry. */
function legendHeight(parts, width) {
  const entries = parts.filter(({ showlegend }) => showlegend).map(({ name = "" }) => 45 + 6 * name.length);
  const columns = entries.reduce((sum, entry) => sum + entry, 0) < width ? entries.length : width / Math.max(...entries);
  return 20 * Math.ceil(entries.length / Math.max(1, Math.floor(columns)));
}

function render({ model, el }) {
  const graph = h("div.ps-graph", { tabindex: 0, "aria-busy": true, onkeydown, onblur: stopReading });
  const spoken = h("div.ps-spoken", { "aria-live": "polite" });
  const [title, note] = figureCard(el, "ps-plot", graph, spoken, errorBox(model));
  const pick = ({ trace, point, data }) => data.customdata && request(model, "pick", { trace, point });
  let [Plotly, at, drawn, resets, reading] = [null, null, "", 0, false];

  function onkeydown(event) {
    const all = event.target === graph && graph._fullData ? series(graph) : [];
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, 0], ArrowDown: [-1, 0] }[event.key];
    if (!all.length || !(step || (at && ["Enter", " ", "Escape"].includes(event.key)))) return;
    event.preventDefault();
    if (event.key === "Escape") return stopReading();
    const wanted = at ? at.map((place, i) => place + (step?.[i] ?? 0)) : [Math.max(0, all.findIndex(([stop]) => stop.data.customdata)), 0];
    const row = (wanted[0] + all.length) % all.length;
    at = [row, Math.max(0, Math.min(wanted[1], all[row].length - 1))];
    if (step) read(all[row][at[1]]);
    else pick(all[row][at[1]]);
  }

  function stopReading() {
    reading = false;
    Plotly?.Fx.unhover(graph);
  }

  function read({ trace, point, data }) {
    reading = true;
    const centre = (side, i) => data[side]?.[i] ?? data[`${side}0`] + i * data[`d${side}`];
    const place = data.z ? { xval: centre("x", point[1]), yval: centre("y", point[0]) } : { pointNumber: point[0] };
    Plotly.Fx.unhover(graph); // or plotly would put off a hover that comes just after the pointer's, and may drop it
    Plotly.Fx.hover(graph, [{ curveNumber: trace, ...place }], data.xaxis + data.yaxis);
    const lines = [...graph.querySelectorAll(".hovertext text")].flatMap((text) => [...text.childNodes]);
    spoken.textContent = lines.map((line) => line.textContent).join(", ");
  }

  function onclick({ points: [{ curveNumber: trace, pointNumber, data }] }) {
    const point = [pointNumber].flat();
    reading = false;
    at = [series(graph).findIndex(([stop]) => stop.trace === trace) + (data.z ? point[0] : 0), point.at(-1)];
    graph.focus({ preventScroll: true });
    pick({ trace, point, data });
  }

  function save(format) {
    const [text, under] = [title, note].map(({ innerHTML }) => innerHTML); // escaped, as plotly wants them
    const layout = { ...graph.layout, showlegend: true, title: { text, subtitle: { text: under } }, margin: { t: 110, r: 30, b: 50 } };
    const size = { width: Math.max(720, graph.clientWidth, 6.5 * under.length), height: Math.max(400, graph.clientHeight + 140), scale: format === "png" ? 2 : 1 };
    const filename = title.textContent.replace(/[^\p{L}\d]+/gu, "-") || "figure";
    Plotly.downloadImage({ data: graph.data, layout, config: { typesetMath: false } }, { format, filename, ...size });
  }

  function reset() {
    resets += 1; // plotly keeps the user's zoom until `uirevision` changes
    draw();
  }

  const button = (name, icon, click) => ({ name, title: name, icon: Plotly.Icons[icon], click });

  async function draw() {
    const width = graph.clientWidth;
    if (!Plotly || !width || !model.get("spec")) return;
    const state = [width, resets, getComputedStyle(el).color, model.get("spec")].join();
    if (state === drawn) return;
    const first = !drawn;
    drawn = state;
    const { data, layout } = themed(model, el);
    const inLegend = layout.showlegend === false ? [] : [...data, ...(layout.shapes ?? [])];
    const height = (layout.height ? layout.height - 120 : model.get("height")) + 8 + legendHeight(inLegend, width - 60);
    const touch = matchMedia("(pointer: coarse)").matches; // there, a drag has to scroll the page
    Object.assign(layout, { width, height, title: undefined, uirevision: resets + 1, margin: { l: 8, r: 28, t: 10, b: 8 }, modebar: { orientation: "v" } }, touch && { dragmode: false });
    // Listing the buttons leaves out plotly's own for sharing, which sends the data to its cloud.
    const saving = [button("Save as PNG", "camera", () => save("png")), button("Save as SVG", "disk", () => save("svg"))];
    const modeBarButtons = [["zoomIn2d", "zoomOut2d", button("Reset the zoom", "home", reset), ...saving]];
    graph.style.height = `${height}px`;
    await Plotly.react(graph, data, layout, { modeBarButtons, displayModeBar: touch || "hover", displaylogo: false, showTips: false, typesetMath: false, doubleClick: false });
    const stop = reading && series(graph)[at[0]]?.[at[1]];
    if (stop) read(stop); // a redraw drops the label, or puts it back under the pointer
    if (first) {
      graph.on("plotly_click", onclick);
      graph.on("plotly_doubleclick", reset);
    }
    graph.setAttribute("role", "application"); // only now do its keys work
    graph.ariaBusy = false;
  }

  graph.style.height = `${model.get("height")}px`;
  follow(model, ["title", "note"], () => {
    [title.textContent, note.textContent] = [model.get("title"), model.get("note")];
    graph.ariaLabel = `${model.get("title")}. Chart: arrow keys read its values.`;
  });
  // New tiles that come with a new figure paint first. Safari has no idle callback.
  follow(model, ["spec"], () => (window.requestIdleCallback ? requestIdleCallback(draw, { timeout: 300 }) : setTimeout(draw, 50)));
  const [resized, rethemed] = [new ResizeObserver(() => requestAnimationFrame(draw)), new MutationObserver(draw)];
  resized.observe(graph);
  for (const root of [document.documentElement, document.body]) rethemed.observe(root, { attributes: true });

  // The rest of the page paints first.
  const start = setTimeout(async () => {
    fetchLibrary(model);
    request(model, "ready");
    Plotly = await library.promise;
    draw();
  }, library.asked === Infinity ? 0 : 400);
  return () => {
    clearTimeout(start);
    for (const observer of [resized, rethemed]) observer.disconnect();
    Plotly?.purge(graph);
  };
}

export default { initialize, render };
