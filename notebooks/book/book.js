// The offline course: light and dark, the charts, and the keys of a deck. `plot` is the widget's own script.
const system = matchMedia("(prefers-color-scheme: dark)");
(system.onchange = () => (document.documentElement.dataset.theme = system.matches ? "dark" : "light"))();

globalThis[Symbol.for("personsearch.plotly")].resolve(window.Plotly);
for (const el of document.querySelectorAll("[data-plot]")) {
  const state = JSON.parse(el.dataset.plot);
  plot.render({ el, model: { get: (name) => state[name], on() {}, send() {} } });
}

const slides = [...document.querySelectorAll(".book-slides section")];
if (slides.length) {
  const at = () => Math.max(1, Math.min(slides.length, parseInt(location.hash.slice(1)) || 1));
  const turn = (step) => (location.hash = Math.max(1, Math.min(slides.length, at() + step)));
  const button = (text, label, step) => h("button", { "aria-label": label, onclick: () => turn(step) }, text);
  const count = h("span", { role: "status" });
  document.body.append(h("nav", {}, button("←", "Previous slide", -1), count, button("→", "Next slide", 1)));
  (onhashchange = () => {
    slides.forEach((slide, place) => (slide.hidden = place + 1 !== at()));
    count.textContent = `${at()} / ${slides.length}`;
    scrollTo(0, 0);
  })();
  onkeydown = (event) => {
    const step = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.defaultPrevented || event.altKey || event.target.matches("audio, video")) return;
    event.preventDefault();
    turn(step);
  };
}
