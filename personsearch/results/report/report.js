// The charts and the excerpts. They are drawn here, as they are opened, because an archive has too many to store drawn.
// Text only ever enters the page as text nodes, and a chart through `plain`.
"use strict";

const MOST_BARS = 40, MOST_NODES = 24, MOST_LANES = 60, MOST_ROWS = 300, AT_ONCE = 50;
const SENSES = ["seen", "heard"];
const THINNEST = 1 / 200; // of a timeline, so that a brief appearance can be seen and chosen

const byId = (id) => document.getElementById(id);
const records = ({ columns, data }) => data.map((row, id) => ({ id, ...Object.fromEntries(columns.map((name, i) => [name, row[i]])) }));
const [totals, companions, stretches] = [DATA.totals, DATA.companions, DATA.stretches].map(records);
const appearances = stretches.filter((row) => row.other < 0);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const plain = (text) => text.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const short = (name) => plain(name.length > 24 ? `${name.slice(0, 23)}…` : name);
const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);

function grouped(rows, column) {
  const groups = new Map();
  for (const row of rows) groups.has(row[column]) ? groups.get(row[column]).push(row) : groups.set(row[column], [row]);
  return groups;
}

function clock(seconds) {
  const [hours, minutes, second] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(second)}` : `${minutes}:${two(second)}`;
}

const length = (seconds) => clock(seconds && Math.max(1, Math.round(seconds)));
const exactly = (seconds) => `${clock(seconds + 0.05)}.${Math.floor(((seconds + 0.05) % 1) * 10)}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function table(headings, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells)));
}

/** `onPick` gets the `customdata` of what is clicked. */
function chart(parent, traces, { height, ...layout }, onPick) {
  const place = parent.appendChild(element("div", { style: `height: ${height}px` }));
  const axis = (own) => ({ automargin: true, zeroline: false, fixedrange: true, gridcolor: colour("border"), ...own });
  const whole = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("text") },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 10, r: 10, t: 30, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  };
  Plotly.newPlot(place, traces, whole, { displayModeBar: false, responsive: true });
  place.on("plotly_click", ({ points: [point] }) => point.customdata !== undefined && onPick(point.customdata));
}

/** An axis with a row for each of these people, the first at the top. */
function peopleAxis(people) {
  const ticks = { tickvals: people.map((_, row) => row), ticktext: people.map((person) => short(DATA.people[person])) };
  return { ...ticks, range: [people.length - 0.5, -0.5], showgrid: false, ticklabelstandoff: 8 };
}

// The evidence

const video = document.querySelector("video"), outline = document.querySelector(".outline");
const where = (row) => `${DATA.files[row.file].name}, ${exactly(row.start)} to ${exactly(row.end)}`;
const how = (row) => `${SENSES.filter((sense) => row[sense]).join(" and ")}, ${row.confirmed ? "confirmed" : "suggested"}`;

function play(row) {
  const excerpt = DATA.excerpts[row?.id];
  for (const line of byId("stretches").querySelectorAll("tr")) line.toggleAttribute("aria-current", !!row && line.stretch === row);
  video.parentElement.hidden = !excerpt;
  if (!excerpt) {
    video.pause();
    byId("playing").textContent = row ? `The report holds no excerpt of this. See ${where(row)}.` : "There is nothing to play.";
    return;
  }
  byId("playing").textContent = `Playing ${where({ ...row, ...excerpt })}`;
  const [left, top, width, height] = (excerpt.box ?? []).map((side) => `${100 * side}%`);
  const [since, until] = excerpt.boxed ?? [];
  Object.assign(outline.style, { left, top, width, height });
  video.ontimeupdate = () => (outline.hidden = !excerpt.box || video.currentTime < since - 0.05 || (until > since && video.currentTime > until));
  video.onloadedmetadata = () => video.parentElement.style.setProperty("--shape", video.videoWidth / video.videoHeight);
  video.src = `${document.body.dataset.files}/${row.id}.mp4`;
  video.ontimeupdate();
  video.play().catch(() => {}); // the browser may want its own button pressed
}

function showEvidence(title, rows, first) {
  const playable = rows.filter((row) => row.id in DATA.excerpts).slice(0, MOST_ROWS);
  const listed = [...new Set([...playable, ...rows])].slice(0, MOST_ROWS).sort((one, other) => one.id - other.id);
  const cells = (row) => [
    row.id in DATA.excerpts ? element("button", { onclick: () => play(row) }, "Play") : "",
    where(row),
    row.other < 0 ? how(row) : "together",
    row.other < 0 ? Math.min(row.score, row.confirmed ? 1 : 0.99).toFixed(2) : "",
  ];
  const list = table(["", "Where", "How", "Score"], listed.map(cells));
  listed.forEach((row, place) => (list.rows[place + 1].stretch = row));
  const more = rows.length > listed.length ? `These are ${listed.length} of ${rows.length}. The table of all appearances has the rest.` : "";
  byId("stretches").replaceChildren(list, element("p", { className: "note" }, more));
  byId("evidence-title").textContent = title;
  byId("evidence").showModal();
  const longest = (one, other) => (other.end - other.start > one.end - one.start ? other : one);
  play(first ?? (playable.length ? playable.reduce(longest) : rows[0]));
}

function showSense(person, sense, file) {
  const isMeant = (row) => row.person === person && (file === undefined || row.file === file);
  const place = file === undefined ? "" : ` in ${DATA.files[file].name}`;
  const title = `${DATA.people[person]}, ${sense} for ${exactly(sum(totals.filter(isMeant), sense))}${place}`;
  showEvidence(title, appearances.filter((row) => isMeant(row) && row[sense]));
}

function showPair({ person, other, seconds }) {
  const rows = stretches.filter((row) => row.person === person && row.other === other);
  showEvidence(`${DATA.people[person]} and ${DATA.people[other]}, together for ${exactly(seconds)}`, rows);
}

// The sections

function drawTotals() {
  const byPerson = [...grouped(totals, "person")].slice(0, MOST_BARS);
  const inMinutes = byPerson.some(([, rows]) => sum(rows, "seen") > 600);
  const traces = SENSES.map((sense) => ({
    type: "bar",
    orientation: "h",
    name: sense,
    x: byPerson.map(([, rows]) => sum(rows, sense) / (inMinutes ? 60 : 1)),
    text: byPerson.map(([, rows]) => length(sum(rows, sense))),
    customdata: byPerson.map(([person]) => [person, sense]),
    marker: { color: colour(sense) },
    textposition: "outside",
    cliponaxis: false,
    hoverinfo: "none",
  }));
  const layout = {
    height: 100 + 44 * byPerson.length,
    margin: { l: 10, r: 50, t: 30, b: 10 },
    xaxis: { title: { text: inMinutes ? "Minutes" : "Seconds" } },
    yaxis: peopleAxis(byPerson.map(([person]) => person)),
  };
  chart(byId("totals-chart"), traces, layout, ([person, sense]) => showSense(person, sense));
}

function drawTogether() {
  byId("graph").hidden = !companions.length;
  if (!companions.length) return byId("pairs").append("No two of these people were found together.");
  const cells = (pair) => [
    `${DATA.people[pair.person]} and ${DATA.people[pair.other]}`,
    element("button", { onclick: () => showPair(pair) }, exactly(pair.seconds)),
    pair.recordings,
  ];
  byId("pairs").append(table(["People", "Together", "Recordings"], companions.slice(0, MOST_ROWS).map(cells)));

  const people = [...new Set(companions.flatMap((pair) => [pair.person, pair.other]))].slice(0, MOST_NODES);
  const angle = (person) => (2 * Math.PI * people.indexOf(person)) / people.length;
  const at = (some) => ({ x: some.map((person) => Math.sin(angle(person))), y: some.map((person) => Math.cos(angle(person))) });
  const pairs = companions.filter((pair) => people.includes(pair.person) && people.includes(pair.other));
  const measure = pairs[0].seconds ? "seconds" : "recordings"; // photos take no time
  const lines = pairs.map((pair) => ({
    ...at([pair.person, pair.other]),
    mode: "lines",
    line: { color: colour("accent"), width: 1 + (9 * pair[measure]) / pairs[0][measure] },
    opacity: 0.5,
    hoverinfo: "skip",
  }));
  const names = {
    ...at(people),
    mode: "markers+text",
    text: people.map((person) => short(DATA.people[person])),
    textposition: people.map(angle).map((turn) => `${Math.cos(turn) > 0 ? "top" : "bottom"} ${["left", "center", "right"][Math.round(Math.sin(turn)) + 1]}`),
    marker: { color: colour("accent"), size: 14 },
    cliponaxis: false,
    hoverinfo: "skip",
  };
  const [xaxis, yaxis] = [1.8, 1.3].map((reach) => ({ visible: false, range: [-reach, reach] }));
  chart(byId("graph"), [...lines, names], { height: 404, showlegend: false, margin: { l: 20, r: 20, t: 0, b: 0 }, xaxis, yaxis });
}

function drawRecording(place, file, shares) {
  const people = shares.slice(0, MOST_LANES).map((share) => share.person);
  const rows = appearances.filter((row) => row.file === file && people.includes(row.person));
  const extent = DATA.files[file].duration || 1; // a photo fills its lane
  const lane = (sense, confirmed) => {
    const own = rows.filter((row) => row[sense] && row.confirmed === confirmed);
    return {
      type: "bar",
      orientation: "h",
      name: `${sense}, ${confirmed ? "confirmed" : "suggested"}`,
      base: own.map((row) => row.start),
      x: own.map((row) => (DATA.files[file].duration ? Math.max(row.end - row.start, THINNEST * extent) : extent)),
      y: own.map((row) => people.indexOf(row.person) + (sense === "seen" ? -0.17 : 0.17)),
      width: 0.3,
      customdata: own.map((row) => row.id),
      hovertext: own.map((row) => `${exactly(row.start)} to ${exactly(row.end)}: ${how(row)}`),
      hoverinfo: "text",
      marker: { color: colour(sense), pattern: { shape: confirmed ? "" : "/", size: 5, solidity: 0.45, bgcolor: colour("surface"), fgcolor: colour(sense) } },
    };
  };
  const timeline = element("div");
  const figure = (share, sense) => element("button", { className: sense, onclick: () => showSense(share.person, sense, file) }, exactly(share[sense]));
  const cells = (share) => [DATA.people[share.person], ...SENSES.map((sense) => figure(share, sense))];
  place.append(timeline, table(["Person", "Seen", "Heard"], shares.map(cells)));
  const layout = {
    height: 110 + 44 * people.length,
    barmode: "overlay",
    showlegend: true,
    xaxis: { range: [0, extent], title: { text: "Seconds" }, visible: DATA.files[file].duration > 0, fixedrange: false },
    yaxis: peopleAxis(people),
  };
  chart(timeline, SENSES.flatMap((sense) => [lane(sense, 1), lane(sense, 0)]), layout, (id) => {
    const { person } = stretches[id];
    showEvidence(`${DATA.people[person]} in ${DATA.files[file].name}`, rows.filter((row) => row.person === person), stretches[id]);
  });
}

const sharesByFile = grouped(totals, "file");
let listLength = AT_ONCE;

function listRecordings() {
  const names = (file) => sharesByFile.get(file).map((share) => DATA.people[share.person]).join(", ");
  const sought = byId("filter").value.trim().toLowerCase();
  const found = [...DATA.files.keys()].filter((file) => `${DATA.files[file].name} ${names(file)}`.toLowerCase().includes(sought));
  const entries = found.slice(0, listLength).map((file, place) => {
    const { name, duration } = DATA.files[file];
    const about = element("span", { className: "note" }, `${duration ? length(duration) : "Photo"} · ${names(file)}`);
    const entry = element("details", { className: "card" }, element("summary", {}, element("b", {}, name), about));
    entry.addEventListener("toggle", () => drawRecording(entry, file, sharesByFile.get(file)), { once: true });
    entry.open = place === 0;
    return entry;
  });
  byId("list").replaceChildren(...entries);
  byId("listed").textContent = `${found.length} with any of these people`;
  byId("more").hidden = found.length <= listLength;
}

for (const button of document.querySelectorAll("button[data-sense]")) {
  button.onclick = () => showSense(Number(button.dataset.person), button.dataset.sense);
}
byId("evidence").onclose = () => video.pause();
byId("filter").oninput = listRecordings;
byId("more").onclick = () => {
  listLength += AT_ONCE;
  listRecordings();
};
drawTotals();
drawTogether();
listRecordings();
