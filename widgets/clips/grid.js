import { errorBox, follow, h, request } from "../common/dom.js";
import { marking } from "./marking.js";
import { silenceOthers, videoScreen } from "./screen.js";
import { drawTile, showMark } from "./tile.js";

// The grid is one tab stop. Arrow keys move inside it, and these keys act on the tile in focus.
const KEYS = { " ": "play", y: "yes", n: "no", u: "unmark", Backspace: "unmark", r: "rest", Escape: "stop", v: "via", c: "pick", z: "undo" };

function render({ model, el }) {
  const list = h("div.ps-tiles", { role: "list", onclick, onkeydown, onfocusin });
  const empty = h("div.ps-empty", { tabindex: -1, onkeydown });
  const tally = h("span.ps-tally", { role: "status" });
  const rest = h("button.ps-button", { onclick: () => actions.rest() }, "Mark the rest not relevant");
  const undo = h("button.ps-button.ps-undo", { onclick: () => actions.undo() }, "Undo");
  const submit = h("button.ps-button.ps-primary", { onclick: () => actions.submit() });
  const hint = (key, meaning) => h("span", {}, h("kbd", {}, key), meaning);
  const [back, enter] = [hint("Z", "undo"), hint("Enter", "refine")];
  const hints = [hint("←→", "move"), hint("Space", "play"), hint("Y", "yes"), hint("N", "no"), hint("R", "rest"), back, enter];
  const toolbar = h("div.ps-toolbar", {}, tally, h("span.ps-keys", {}, ...hints), undo, rest, submit);
  const tiles = () => [...list.children];
  const clipOf = (tile) => Number(tile.dataset.clip);
  let playing = null;
  let submitted = false;

  const { marks, mark: setMarks, ...kernel } = marking(model, drawMarks);
  const toggle = (tile, mark) => setMarks({ [clipOf(tile)]: marks()[clipOf(tile)] === mark ? null : mark });

  const actions = {
    play(tile, clip = clipOf(tile)) {
      const again = playing?.tile === tile && playing.clip === clip;
      actions.stop();
      if (again || !tile.querySelector(".ps-play")) return;
      playing = { tile, clip };
      tile.classList.add("ps-playing");
      request(model, "play", { clip });
    },
    via: (tile) => tile.dataset.via && actions.play(tile, Number(tile.dataset.via)),
    stop() {
      playing?.screen?.close();
      playing?.tile.classList.remove("ps-playing");
      playing = null;
    },
    yes: (tile) => toggle(tile, true),
    no: (tile) => toggle(tile, false),
    unmark: (tile) => setMarks({ [clipOf(tile)]: null }),
    rest: () => setMarks(Object.fromEntries(tiles().map(clipOf).filter((clip) => !(clip in marks())).map((clip) => [clip, false]))),
    pick: (tile) => request(model, "pick", { clip: clipOf(tile) }),
    undo: kernel.undo,
    submit: () => (submitted = kernel.submit() || submitted),
  };

  function onclick({ target }) {
    const button = target.closest("[data-do]");
    if (!button) return;
    const tile = button.closest(".ps-tile");
    tile.focus({ preventScroll: true });
    actions[button.dataset.do](tile);
  }

  function onkeydown(event) {
    if (event.altKey || ((event.ctrlKey || event.metaKey) && event.key !== "z")) return;
    const all = tiles();
    const tile = event.target.closest(".ps-tile");
    const at = all.indexOf(tile);
    const columns = all.filter((other) => other.offsetTop === all[0].offsetTop).length;
    const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -at, End: all.length - 1 - at };
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = event.repeat && key === "z" ? null : key !== "Enter" ? KEYS[key] : model.get("submit_label") ? "submit" : model.get("pick_label") ? "pick" : "play";
    if (key in steps) all[at + steps[key]]?.focus();
    else if (!action || (!tile && action !== "undo")) return;
    else if (action === "pick" && !model.get("pick_label")) return;
    else if (action === "undo" && !model.get("undoable")) return;
    else if (["yes", "no", "unmark", "rest"].includes(action) && !model.get("markable")) return;
    else if (action === "yes" || action === "no") {
      setMarks({ [clipOf(tile)]: action === "yes" });
      if (!kernel.busy()) all[at + 1]?.focus();
    } else actions[action](tile);
    event.preventDefault();
    event.stopPropagation();
  }

  function onfocusin({ target }) {
    for (const tile of tiles()) tile.tabIndex = tile.contains(target) ? 0 : -1;
  }

  function drawMarks() {
    for (const tile of tiles()) tile.classList.toggle("ps-selected", clipOf(tile) === model.get("selected"));
    if (!model.get("markable")) return;
    const now = marks();
    list.ariaBusy = kernel.busy();
    for (const tile of tiles()) showMark(tile, now[clipOf(tile)]);
    const count = (wanted) => Object.values(now).filter((mark) => mark === wanted).length;
    tally.textContent = `${count(true)} relevant, ${count(false)} not`;
  }

  function draw() {
    const hadFocus = list.contains(document.activeElement) || document.activeElement === empty;
    const options = { markable: model.get("markable"), pickLabel: model.get("pick_label"), colours: model.get("colours") };
    actions.stop();
    list.replaceChildren(...model.get("tiles").map((tile) => drawTile(tile, options)));
    list.style.setProperty("--size", `${model.get("size")}px`);
    list.setAttribute("aria-label", model.get("label"));
    const first = list.firstElementChild;
    empty.textContent = first ? "" : model.get("empty");
    toolbar.hidden = !options.markable;
    submit.textContent = model.get("submit_label");
    submit.hidden = enter.hidden = !submit.textContent;
    undo.hidden = back.hidden = !model.get("undoable");
    drawMarks();
    first?.setAttribute("tabindex", 0);
    if (hadFocus) (first ?? empty).focus({ preventScroll: true });
    if (submitted) first?.scrollIntoView({ block: "nearest" }); // the best of the new page is at its top
    submitted = false;
  }

  function focusIfWanted() {
    if (!model.get("wants_focus") || !list.offsetHeight) return;
    (list.querySelector('[tabindex="0"]') ?? empty).focus();
    model.set("wants_focus", false);
    model.save_changes();
  }

  model.on("msg:custom", ({ clip, box }, [bytes]) => {
    if (!playing || playing.screen || playing.clip !== clip) return;
    const screen = (playing.screen = videoScreen(bytes, box));
    screen.video.addEventListener("play", silenceOthers);
    screen.video.addEventListener("pause", () => playing?.screen === screen && actions.stop());
    playing.tile.querySelector(".ps-poster").append(screen.element);
    screen.play();
  });
  model.on("change:error", () => model.get("error") && actions.stop());
  follow(model, ["tiles", "markable", "pick_label", "submit_label", "size", "empty"], draw);
  follow(model, ["marks", "selected"], drawMarks);
  // A grid gets its size when it is put on the page, and only then can it take the focus.
  const placed = new ResizeObserver(focusIfWanted);
  placed.observe(list);
  if (model.get("submit_label")) setTimeout(() => request(model, "shown"), 200);
  model.on("change:wants_focus", focusIfWanted);
  el.append(h("div.ps-grid", {}, list, empty, h("div.ps-dock", {}, errorBox(model), toolbar)));
  return () => {
    actions.stop();
    kernel.close();
    placed.disconnect();
  };
}

export default { render };
