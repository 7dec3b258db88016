import { errorBox, follow, h, request } from "../common/dom.js";
import { silenceOthers, videoScreen } from "../clips/screen.js";
import { drawPicture } from "../clips/tile.js";

function render({ model, el }) {
  const list = h("div.ps-people-cards", { role: "list", "aria-label": model.get("label") });
  const tally = h("span.ps-tally", { role: "status" });
  const toolbar = h("div.ps-toolbar");
  const ticked = () => [...list.querySelectorAll(".ps-tick:checked")].map((box) => box.closest(".ps-person").dataset.key);
  let drawn = new Map();
  let playing = null;
  let drawing = false;
  let [pressed, due] = [false, false];

  // A click that ends the typing of a name brings new cards. They wait, or the button would go from under the pointer.
  function release() {
    setTimeout(() => {
      pressed = false;
      if (due) draw();
    });
  }
  el.addEventListener("pointerdown", () => (pressed = true));
  for (const event of ["pointerup", "pointercancel"]) addEventListener(event, release);

  function stop() {
    playing?.screen?.close();
    playing?.element.removeAttribute("data-playing");
    playing = null;
  }

  function play(element, about) {
    const again = playing?.element === element && playing.about === about;
    stop();
    if (again) return;
    playing = { element, about };
    element.dataset.playing = about;
    request(model, "play", { key: element.dataset.key, about });
  }

  function nameField(card) {
    const name = card.named ? card.title : "";
    const commit = () => {
      const typed = field.value.trim();
      // What was sent shows in grey until the index has it, so a name that is refused never looks saved.
      field.value = name;
      if (typed === name) return;
      field.placeholder = typed;
      request(model, "name", { key: card.key, name: typed });
    };
    const field = h("input.ps-name", {
      value: name, placeholder: card.title, maxlength: 200, autocomplete: "off", spellcheck: "false",
      "aria-label": `Name of ${card.title}`, title: "Type a name", "data-lm-suppress-shortcuts": "true",
      onblur: () => !drawing && document.hasFocus() && commit(),
      onkeydown({ key, isComposing }) {
        if (key === "Escape") field.value = name;
        if (key !== "Enter" || isComposing) return;
        commit();
        field.closest(".ps-person").nextElementSibling?.querySelector(".ps-name")?.focus();
      },
    });
    return field;
  }

  function drawCard(card) {
    const main = card.face === null ? "voice" : "face";
    const absent = card.face === null && card.voice === null;
    const picture = drawPicture(card.poster, main === "voice" && !absent ? "a voice" : undefined);
    const total = ([how, [share, text]]) => [how, h("span.ps-bar", {}, h("span", { style: `width: ${100 * share}%; background: var(--ps-${how === "seen" ? "face" : "voice"})` })), text];
    const element = h(
      "div.ps-person",
      { role: "listitem", "data-key": card.key, "aria-label": card.title },
      absent ? h("div.ps-poster.ps-absent", {}, picture) : h("button.ps-poster", { "aria-label": `Play the ${main} of ${card.title}`, onclick: () => play(element, element.dataset.playing ?? main) }, picture, h("span.ps-play")),
      Object.keys(model.get("actions")).length > 0 && h("label.ps-tick-area", {}, h("input.ps-tick", { type: "checkbox", "aria-label": `Tick ${card.title}`, onchange: drawTally })),
      card.editable ? nameField(card) : h("div.ps-name", {}, card.title),
      card.totals && h("div.ps-totals", {}, ...Object.entries(card.totals).flatMap(total).map((part) => (part.nodeType ? part : h("span", {}, part)))),
      h("div.ps-about", {}, card.note),
      h(
        "div.ps-card-actions",
        {},
        card.voice !== null && (main === "face" || card.opens) && h("button.ps-listen", { "aria-label": `Hear ${card.title}`, onclick: () => play(element, "voice") }, "Hear"),
        card.opens && h("button", { "aria-label": `Review ${card.title}`, onclick: () => request(model, "open", { key: card.key }) }, "Review"),
        card.link && h("a", { href: card.link, "aria-label": `Search for ${card.title}` }, "Search"),
      ),
    );
    return element;
  }

  function drawTally() {
    const count = ticked().length;
    tally.textContent = count ? `${count} ticked` : model.get("hint");
    for (const button of toolbar.querySelectorAll("button")) button.disabled = count < model.get("actions")[button.textContent];
  }

  function act(label) {
    request(model, "act", { label, keys: ticked() });
    for (const box of list.querySelectorAll(".ps-tick")) box.checked = false;
    drawTally();
  }

  // The user may be typing the next name when the answer to the last one comes, so typing, ticks and focus carry over.
  function draw() {
    due = pressed;
    if (due) return;
    const [before, focused] = [drawn, document.activeElement];
    const looks = (card) => JSON.stringify([{ ...card, poster: null }, model.get("actions")]);
    let refocus = list.contains(focused) && focused;
    drawn = new Map();
    for (const card of model.get("cards")) {
      const old = before.get(card.key) ?? before.get(card.earlier_key);
      const element = old?.looks === looks(card) ? old.element : drawCard(card);
      const [was, field] = [old?.element, element].map((each) => each?.querySelector("input.ps-name"));
      if (field) field.placeholder = card.title;
      if (was && field && was === focused && old === before.get(card.key)) [field.value, refocus] = [was.value, field];
      if (old?.element.querySelector(".ps-tick:checked")) element.querySelector(".ps-tick")?.setAttribute("checked", "");
      drawn.set(card.key, { element, looks: looks(card) });
    }
    stop();
    drawing = true;
    list.replaceChildren(...[...drawn.values()].map(({ element }) => element));
    drawing = false;
    if (refocus) refocus.focus({ preventScroll: true });
    const labels = Object.keys(model.get("actions"));
    toolbar.replaceChildren(tally, ...labels.map((label) => h("button.ps-button", { onclick: () => act(label) }, label)));
    toolbar.hidden = !labels.length || !drawn.size;
    drawTally();
  }

  model.on("msg:custom", ({ key, about, box, again }, [bytes] = []) => {
    if (again) return draw();
    if (playing?.element.dataset.key !== key || playing.about !== about || playing.screen) return;
    const screen = (playing.screen = videoScreen(bytes, box));
    screen.video.addEventListener("play", silenceOthers);
    screen.video.addEventListener("pause", () => playing?.screen === screen && stop());
    playing.element.querySelector(".ps-poster").append(screen.element);
    screen.play();
  });
  model.on("change:error", () => model.get("error") && stop());
  follow(model, ["cards", "actions"], draw);
  el.append(h("div.ps-grid", {}, list, h("div.ps-dock", {}, errorBox(model), toolbar)));
  return () => {
    stop();
    for (const event of ["pointerup", "pointercancel"]) removeEventListener(event, release);
  };
}

export default { render };
