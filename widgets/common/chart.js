import { follow, h } from "./dom.js";
import { figureCard } from "./figure.js";

// How each kind of mark is drawn.
// A painter draws into `layer` and returns its targets: the places that hover, arrow keys and picks can reach.

const SHAPES = {
  circle: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  square: "M-.88-.88H.88V.88H-.88Z",
  triangle: "M0-1.25L1.15.85H-1.15Z",
  diamond: "M0-1.25L1.25 0 0 1.25-1.25 0Z",
  cross: "M-1-.65L-.65-1 0-.35.65-1 1-.65.35 0 1 .65.65 1 0 .35-.65 1-1 .65-.35 0Z",
  plus: "M-.3-1.2H.3V-.3H1.2V.3H.3V1.2H-.3V.3H-1.2V-.3H-.3Z",
  star: "M0-1.5L.4-.5 1.43-.46.62.2.88 1.21 0 .65-.88 1.21-.62.2-1.43-.46-.4-.5Z",
};
const DASHES = { solid: "", dashed: "7 4", dotted: "1 4", "dash-dot": "9 4 1 4" };
const HEAT = [[8, 6, 28], [66, 18, 108], [150, 44, 122], [228, 82, 92], [253, 162, 104], [252, 248, 196]];
const MISSING = 255;

const paint = (colour) => `var(--ps-${typeof colour === "number" ? colour % 8 : colour})`;
const short = (value) => String(Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));

function svg(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function box(x0, x1, y0, y1) {
  return { x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) };
}

function inside(area) {
  return { area, px: area.x + area.width / 2, py: area.y + area.height / 2 };
}

function trace(xs, ys, { x, y }, step = false) {
  let path = "";
  let pen = false;
  xs.forEach((at, i) => {
    const [px, py] = at === null || ys[i] === null ? [NaN, NaN] : [x.to(at), y.to(ys[i])];
    const known = Number.isFinite(px + py);
    if (known) path += `${pen ? (step ? "H" : "L") : "M"}${px.toFixed(1)}${pen && step ? "V" : " "}${py.toFixed(1)}`;
    pen = known;
  });
  return path;
}

function stroke(layer, d, mark) {
  const style = { "stroke-width": mark.width ?? 1.5, "stroke-dasharray": DASHES[mark.dash] };
  return svg(layer, "path", { d, class: "stroke", ...style });
}

function symbol(layer, mark, px, py) {
  const transform = `translate(${px.toFixed(1)} ${py.toFixed(1)})scale(${mark.size ?? 3.4})`;
  svg(layer, "path", { d: SHAPES[mark.shape], transform, class: mark.hollow ? "hollow" : "solid" });
}

// Hatching tells bars apart where colour does not.
function bar(layer, mark, area) {
  svg(layer, "rect", { ...area, rx: mark.width ? 0 : 2, class: mark.width ? "bar overlapping" : "bar" });
  if (mark.place % 4) svg(layer, "rect", { ...area, fill: `url(#${mark.hatch}-${mark.place % 4})` });
}

function seriesTargets(mark, { x, y }) {
  const [along, across] = mark.horizontal ? [y, x] : [x, y];
  return mark.x.flatMap((at, item) => {
    if (at === null || mark.y[item] === null) return [];
    const [a, b] = [along.to(at), across.to(mark.y[item])];
    const edges = (mark.band ?? mark.interval)?.map((edge) => edge[item]);
    const spread = edges && !edges.includes(null) ? ` (${edges.map(short).join(" to ")})` : "";
    const tip = () => [mark.tips?.[item] ?? mark.label, along.say(at), across.say(mark.y[item]) + spread];
    const [px, py] = mark.horizontal ? [b, a] : [a, b];
    return Number.isFinite(a + b) ? [{ item, px, py, tip, pickable: mark.ids }] : [];
  });
}

// Gives a function from a level in [0, 1] to red, green, blue and alpha. Alpha lets either theme show through.
function palette(layer, { colour, written }) {
  if (colour === "heat") {
    return (level) => {
      const at = level * (HEAT.length - 1);
      const i = Math.min(Math.floor(at), HEAT.length - 2);
      return [...HEAT[i].map((channel, c) => channel + (HEAT[i + 1][c] - channel) * (at - i)), 255];
    };
  }
  const [low, high] = (colour === "diverging" ? ["no", "yes"] : [colour, colour]).map((name) => {
    const probe = svg(layer, "g", { style: `color:${paint(name)}` });
    const channels = getComputedStyle(probe).color.match(/[\d.]+/g).slice(0, 3).map(Number);
    probe.remove();
    return channels;
  });
  if (colour !== "diverging") return (level) => [...high, 15 + level * (written ? 135 : 215)];
  return (level) => [...(level < 0.5 ? low : high), Math.abs(level - 0.5) * 2 * 230];
}

function raster(layer, mark, cells, columns, rows, area) {
  const colourOf = palette(layer, mark);
  const table = Array.from({ length: MISSING }, (_, level) => colourOf(level / (MISSING - 1)));
  const image = new ImageData(columns, rows);
  cells.forEach((level, i) => {
    if (level !== MISSING) image.data.set(table[level], 4 * ((rows - 1 - Math.floor(i / columns)) * columns + (i % columns)));
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const style = `image-rendering:${mark.smooth || columns > area.width ? "auto" : "pixelated"}`;
  svg(layer, "image", { ...area, href: canvas.toDataURL(), preserveAspectRatio: "none", style });
}

const PAINTERS = {
  line(layer, mark, scales) {
    if (mark.band) {
      const known = [...mark.x.keys()].filter((i) => ![mark.x[i], mark.band[0][i], mark.band[1][i]].includes(null));
      const back = known.toReversed();
      const ys = [...known.map((i) => mark.band[0][i]), ...back.map((i) => mark.band[1][i])];
      svg(layer, "path", { d: trace([...known, ...back].map((i) => mark.x[i]), ys, scales), class: "band" });
    }
    stroke(layer, trace(mark.x, mark.y, scales, mark.step), mark);
    const targets = seriesTargets(mark, scales);
    if (mark.markers) for (const { px, py } of targets) symbol(layer, mark, px, py);
    return targets;
  },

  points(layer, mark, scales) {
    const targets = seriesTargets(mark, scales);
    for (const { px, py } of targets) symbol(layer, mark, px, py);
    return targets;
  },

  bars(layer, mark, scales) {
    const [along, across] = mark.horizontal ? [scales.y, scales.x] : [scales.x, scales.y];
    const width = mark.width ?? mark.slot / mark.siblings;
    const shift = mark.width ? 0 : (mark.place - (mark.siblings - 1) / 2) * width;
    const rectangle = (a0, a1, b0, b1) => (mark.horizontal ? box(b0, b1, a0, a1) : box(a0, a1, b0, b1));
    const base = across.to(Math.max(0, Math.min(...across.range)));
    return seriesTargets(mark, scales).map((target) => {
      const value = mark.y[target.item];
      const centre = mark.x[target.item] + shift;
      const half = mark.width ? width / 2 : width * 0.46;
      const area = rectangle(along.to(centre - half), along.to(centre + half), base, across.to(value));
      bar(layer, mark, area);
      const [low, high] = (mark.interval?.map((edge) => edge[target.item] ?? value) ?? [value, value]).map(across.to);
      const middle = along.to(centre);
      if (mark.interval) svg(layer, "rect", { ...rectangle(middle - 0.75, middle + 0.75, low, high), class: "whisker" });
      const place = mark.horizontal ? { x: high + 5, y: middle + 4 } : { x: middle, y: high - 5, "text-anchor": "middle" };
      if (mark.written) svg(layer, "text", { ...place, class: "written" }, short(value));
      return { ...target, area, [mark.horizontal ? "py" : "px"]: middle };
    });
  },

  heatmap(layer, mark, { x, y }) {
    const cells = new Uint8Array(mark.cells.buffer, mark.cells.byteOffset, mark.cells.byteLength);
    raster(layer, mark, cells, mark.columns, mark.rows, box(...mark.x.map(x.to), ...mark.y.map(y.to)));
    const at = ([from, to], share) => from + (to - from) * share;
    return (mark.values ?? []).map((value, item) => {
      const [row, column] = [Math.floor(item / mark.columns), item % mark.columns];
      const xs = [0, 1, 0.5].map((part) => at(mark.x, (column + part) / mark.columns));
      const ys = [0, 1, 0.5].map((part) => at(mark.y, (row + part) / mark.rows));
      const cell = inside(box(x.to(xs[0]), x.to(xs[1]), y.to(ys[0]), y.to(ys[1])));
      const text = value === null ? "" : mark.range.every((end) => Math.abs(end) <= 1) ? value.toFixed(3) : short(value);
      const ink = mark.colour === "heat" ? (cells[item] > 150 ? "dark" : "light") : "";
      svg(layer, "rect", { ...cell.area, class: "cell" });
      if (cell.area.width > 30) svg(layer, "text", { x: cell.px, y: cell.py + 4, class: `value ${ink}` }, text);
      return { ...cell, item, pickable: true, tip: () => [`${mark.label} ${text}`, x.say(xs[2]), y.say(ys[2])] };
    });
  },

  contours(layer, mark, scales) {
    for (const path of mark.paths) stroke(layer, trace(path.x, path.y, scales), mark);
    return [];
  },

  rule(layer, mark, { x, y }) {
    const [left, right, bottom, top] = [...x.pixels, ...y.pixels];
    for (const px of mark.x.map(x.to)) {
      stroke(layer, `M${px} ${top}V${bottom}`, mark);
      const place = px > (left + right) / 2 ? { x: px - 5, "text-anchor": "end" } : { x: px + 5 };
      svg(layer, "text", { ...place, y: top + 12, class: "written" }, mark.text);
    }
    for (const py of mark.y.map(y.to)) {
      stroke(layer, `M${left} ${py}H${right}`, mark);
      svg(layer, "text", { x: right - 4, y: py < top + 16 ? py + 14 : py - 5, "text-anchor": "end", class: "written" }, mark.text);
    }
    return [];
  },

  span(layer, mark, { x, y }) {
    const area = box(...mark.x.map(x.to), ...(mark.y.length ? mark.y.map(y.to) : y.pixels));
    svg(layer, "rect", { ...area, class: "span", "fill-opacity": mark.shade });
    if (mark.text.length * 6.5 < area.width) svg(layer, "text", { x: area.x + 4, y: area.y + 13, class: "written" }, mark.text);
    const tip = () => [mark.text || mark.label, `${x.say(mark.x[0])} to ${short(mark.x[1])}`];
    return mark.id || mark.text ? [{ ...inside(area), item: 0, pickable: mark.id, tip }] : [];
  },
};

// A small picture of a mark, for the legend.
function swatch(layer, mark) {
  const area = { x: 2, y: 1, width: 24, height: 12 };
  if (mark.kind === "heatmap") raster(layer, mark, Array.from({ length: 51 }, (_, i) => i * 5), 51, 1, { ...area, width: 56 });
  else if (mark.kind === "bars") bar(layer, mark, area);
  else if (mark.kind === "span") svg(layer, "rect", { ...area, class: "span", "fill-opacity": mark.shade });
  else if (mark.kind !== "points") stroke(layer, "M1 7H27", mark);
  if (mark.kind === "points" || mark.markers) symbol(layer, { ...mark, size: Math.min(mark.size ?? 3.4, 5) }, 14, 7);
}
// The chart's frame: scales, axes, legend, read-out, mouse and keys. The marks are in chart-marks.js.

const REACH = 18; // pixels within which the pointer takes a point

// Gives each labelled series a dash, a shape or a hatching of its own, unless it has asked for one.
function styled(marks, hatch) {
  const seen = { line: 0, points: 0, bars: 0 };
  const bars = marks.filter((mark) => mark.kind === "bars");
  const places = [...new Set(bars.flatMap((mark) => mark.x))].sort((a, b) => a - b);
  const slot = 0.8 * (places.length > 1 ? Math.min(...places.slice(1).map((at, i) => at - places[i])) : 1);
  return marks.map((mark) => {
    if (mark.kind === "span") return { ...mark, shade: mark.opacity, opacity: 1 };
    if (mark.kind === "bars") return { ...mark, place: seen.bars++, siblings: bars.length, slot, hatch };
    if (!(mark.kind in seen)) return mark;
    const turn = mark.label ? seen[mark.kind]++ : 0;
    const markers = mark.kind === "line" && (mark.markers ?? mark.x.length <= 16);
    const dash = mark.dash ?? Object.keys(DASHES)[markers ? 0 : turn % 4];
    return { ...mark, markers, dash, shape: mark.shape ?? Object.keys(SHAPES)[turn % 6] };
  });
}

function extent(axis, side, marks) {
  if (axis.range) return axis.range;
  let [low, high] = [Infinity, -Infinity];
  for (const mark of marks) {
    const own = mark.horizontal ? { x: "y", y: "x" }[side] : side;
    let values = mark[own];
    if (own === "y") values = values.concat(...(mark.band ?? mark.interval ?? []), mark.kind === "bars" ? [0] : []);
    else if (mark.kind === "bars") values = values.flatMap((at) => [-0.5, 0.5].map((way) => at + way * (mark.width ?? mark.slot)));
    for (const value of values) {
      if (value !== null && (!axis.log || value > 0)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  if (low > high) return axis.log ? [1, 10] : [0, 1];
  if (low === high) return axis.log ? [low / 2, low * 2] : [low - 0.5, low + 0.5];
  if (axis.log || marks.some((mark) => mark.kind === "heatmap")) return [low, high];
  const air = side === "y" || marks.some((mark) => mark.kind === "points" || mark.horizontal) ? (high - low) * 0.06 : 0;
  return [low === 0 ? 0 : low - air, high + air];
}

function ticks(axis, range, most) {
  const [low, high] = range.toSorted((a, b) => a - b);
  const within = (at) => at >= low - 1e-9 * Math.abs(low) && at <= high + 1e-9 * Math.abs(high);
  if (axis.ticks) return axis.ticks.filter(([at]) => within(at));
  const places = [];
  if (axis.log) {
    const digits = Math.log10(high / low) * 2 > most ? [1] : [1, 2, 5];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) places.push(...digits.map((d) => d * 10 ** power));
  } else {
    const rough = (high - low) / Math.max(most, 2) || 1;
    const nice = [1, 2, 5, 10].map((d) => d * 10 ** Math.floor(Math.log10(rough))).find((step) => step >= rough * 0.999);
    const step = axis.integer ? Math.max(nice, 1) : nice;
    for (let i = Math.floor(low / step); i <= Math.ceil(high / step); i++) places.push(i * step);
  }
  return places.filter(within).map((at) => [at, String(Number(at.toPrecision(10)))]);
}

function scale(axis, range, pixels) {
  const warp = axis.log ? Math.log : Number;
  const slope = (pixels[1] - pixels[0]) / (warp(range[1]) - warp(range[0]) || 1);
  const name = (value) => axis.ticks?.find(([at]) => Math.abs(at - value) < 1e-9)?.[1] ?? short(value);
  return {
    range,
    pixels,
    to: (value) => pixels[0] + (warp(value) - warp(range[0])) * slope,
    say: (value) => (axis.ticks?.length === 0 ? "" : [axis.label, name(value)].filter(Boolean).join(": ")),
  };
}

function drawAxes(canvas, figure, marks, width) {
  const [xRange, yRange] = [extent(figure.x, "x", marks), extent(figure.y, "y", marks)];
  const bottom = figure.height - (figure.x.label ? 20 : 4) - (figure.x.ticks?.length === 0 ? 0 : 20);
  const yTicks = ticks(figure.y, yRange, bottom / 28);
  const left = Math.min(width / 2, 10 + (figure.y.label ? 18 : 0) + 6.6 * Math.max(0, ...yTicks.map(([, text]) => text.length)));
  const [x, y] = [scale(figure.x, xRange, [left, width - 14]), scale(figure.y, yRange, [bottom, 10])];
  for (const [at, text] of yTicks) {
    if (!figure.y.categorical) svg(canvas, "path", { d: `M${left} ${y.to(at)}H${width - 14}`, class: "grid" });
    svg(canvas, "text", { x: left - 7, y: y.to(at) + 4, "text-anchor": "end" }, text);
  }
  let taken = -Infinity;
  for (const [at, text] of ticks(figure.x, xRange, (width - left) / 60)) {
    const [px, half] = [x.to(at), text.length * 3.1];
    if (px - half < taken && xRange[0] < xRange[1]) continue;
    taken = px + half + 3;
    svg(canvas, "path", { d: `M${px} ${bottom}v4`, class: "axis" });
    svg(canvas, "text", { x: px, y: bottom + 17, "text-anchor": "middle" }, text);
  }
  if (figure.x.ticks?.length !== 0) svg(canvas, "path", { d: `M${left} ${bottom}H${width - 14}`, class: "axis" });
  svg(canvas, "text", { x: (left + width - 14) / 2, y: figure.height - 4, "text-anchor": "middle" }, figure.x.label);
  svg(canvas, "text", { transform: `translate(12 ${(bottom + 10) / 2})rotate(-90)`, "text-anchor": "middle" }, figure.y.label);
  return { x, y };
}

function layerFor(parent, mark) {
  const colour = ["heat", "diverging"].includes(mark.colour) ? "text" : mark.colour;
  return svg(parent, "g", { style: `color:${paint(colour)}`, opacity: mark.opacity ?? 1, "data-mark": mark.kind, "data-label": mark.label });
}

function drawLegend(legend, marks) {
  legend.replaceChildren();
  for (const mark of marks.filter((one, i) => one.label && marks.findIndex(({ label }) => label === one.label) === i)) {
    const entry = legend.appendChild(h("span"));
    const graded = mark.kind === "heatmap";
    if (graded) entry.append(`${mark.label} ${short(mark.range[0])}`);
    swatch(layerFor(svg(entry, "svg", { width: graded ? 60 : 28, height: 14, "aria-hidden": true }), mark), mark);
    entry.append(graded ? short(mark.range[1]) : mark.label);
  }
}

function nearest(targets, px, py) {
  const distance = ({ area, ...point }) => {
    if (!area) return Math.hypot(point.px - px, point.py - py) - (point.pickable ? 1 : 0);
    const covered = px >= area.x && px <= area.x + area.width && py >= area.y - 4 && py <= area.y + area.height + 4;
    return covered ? REACH / 2 + (area.width * area.height) / 1e7 : Infinity;
  };
  const best = targets.reduce((one, other) => (distance(other) <= distance(one) ? other : one), targets[0]);
  return best && distance(best) < REACH ? best : null;
}

// Left and right walk along a series. Up and down change the row of a heat map, or else the series.
function neighbour(targets, current, key, marks) {
  if (!current) return targets.find((target) => target.pickable) ?? targets[0];
  const [index, columns] = [targets.indexOf(current), marks[current.mark].columns];
  const way = key === "ArrowRight" || key === "ArrowUp" ? 1 : -1;
  if (key === "ArrowLeft" || key === "ArrowRight") return targets[index + way] ?? current;
  if (columns) return targets.find(({ mark, item }) => mark === current.mark && item === current.item + way * columns) ?? current;
  const series = [...new Set(targets.map(({ mark }) => mark))];
  const next = series.at((series.indexOf(current.mark) - way) % series.length);
  const gap = (target) => Math.abs(target.px - current.px);
  return targets.filter(({ mark }) => mark === next).reduce((one, other) => (gap(other) < gap(one) ? other : one));
}

function render({ model, el }) {
  const [legend, stage] = [h("div.ps-figure-legend"), h("div.ps-figure-stage")];
  const [title, note] = figureCard(el, "ps-chart", legend, stage);
  const canvas = svg(stage, "svg", { tabindex: 0, role: "application", "data-lm-suppress-shortcuts": true });
  const readout = stage.appendChild(h("div.ps-figure-readout", { "aria-live": "polite" }));
  const name = `chart-${Math.random().toString(36).slice(2)}`;
  let [marks, targets, current, cursor] = [[], [], null, null];

  function point(target) {
    current = target;
    cursor.replaceChildren();
    readout.replaceChildren();
    canvas.style.cursor = target?.pickable ? "pointer" : "";
    if (!target) return;
    svg(cursor, ...(target.area ? ["rect", target.area] : ["circle", { cx: target.px, cy: target.py, r: 8 }]));
    for (const line of target.tip().filter(Boolean)) readout.append(h("div", {}, line));
    const flipped = target.px + readout.offsetWidth + 16 > stage.clientWidth;
    readout.style.left = `${Math.max(0, flipped ? target.px - readout.offsetWidth - 14 : target.px + 14)}px`;
    readout.style.top = `${Math.max(0, target.py - readout.offsetHeight - 6)}px`;
  }

  function draw() {
    const figure = model.get("figure");
    [title.textContent, note.textContent] = [figure.title, figure.note];
    canvas.setAttribute("aria-label", `${figure.title}. Chart: arrow keys read its values.`);
    canvas.setAttribute("height", figure.height);
    if (!stage.clientWidth) return; // in a closed tab: drawn when it opens
    canvas.replaceChildren();
    marks = styled(figure.marks, name);
    const scales = drawAxes(canvas, figure, marks, stage.clientWidth);
    ["M0 3H6", "M3 0V6", "M0 3H6M3 0V6"].forEach((d, i) => {
      const tile = { id: `${name}-${i + 1}`, width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
      svg(svg(canvas, "pattern", tile), "path", { d, class: "hatch" });
    });
    const [[left, right], [bottom, top]] = [scales.x.pixels, scales.y.pixels];
    svg(svg(canvas, "clipPath", { id: name }), "rect", box(left - 6, right + 8, top - 10, bottom + 6));
    const plot = svg(canvas, "g", { "clip-path": `url(#${name})` });
    targets = marks
      .flatMap((mark, place) => PAINTERS[mark.kind](layerFor(plot, mark), mark, scales).map((target) => ({ ...target, mark: place })))
      .filter(({ area, px, py }) => area || (px > left - 1 && px < right + 1 && py > top - 1 && py < bottom + 1));
    cursor = svg(canvas, "g", { class: "cursor" });
    drawLegend(legend, marks);
    point(targets.find(({ mark, item }) => mark === current?.mark && item === current.item));
  }

  function position(event) {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  const pick = ({ mark, item }) => model.send({ mark, item });
  canvas.addEventListener("pointermove", (event) => point(nearest(targets, ...position(event))));
  for (const type of ["pointerleave", "blur"]) canvas.addEventListener(type, () => point(null));
  canvas.addEventListener("click", (event) => {
    const target = nearest(targets.filter(({ pickable }) => pickable), ...position(event));
    if (target) pick(target);
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key.startsWith("Arrow")) point(neighbour(targets, current, event.key, marks));
    else if (event.key === "Escape") point(null);
    else if (!["Enter", " "].includes(event.key) || !current) return;
    else if (current.pickable) pick(current);
    event.preventDefault();
  });

  let drawnWidth = 0;
  const resized = new ResizeObserver(() => {
    if (stage.clientWidth !== drawnWidth) requestAnimationFrame(draw); // drawing may change the height, and so call this again
    drawnWidth = stage.clientWidth;
  });
  resized.observe(stage);
  follow(model, ["figure"], draw);
  return () => resized.disconnect();
}

export default { render };
