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
