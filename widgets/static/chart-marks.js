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
