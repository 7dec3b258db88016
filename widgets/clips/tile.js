import { h } from "../common/dom.js";

/** One tile of the grid. Its buttons carry `data-do`, and the grid handles them. */
export function drawTile(tile, { markable, pickLabel, colours }) {
  const button = (selector, action, label, ...content) =>
    h(`button.${selector}`, { "data-do": action, tabindex: -1, "aria-label": label, title: label }, ...content);
  const hasAnswer = typeof tile.answer === "boolean";
  const picture = drawPicture(tile.poster);
  const poster = tile.outside ? h("div.ps-poster", {}, picture) : button(
    "ps-poster",
    "play",
    `Play clip ${tile.clip}${tile.place && `: ${tile.place}`}`,
    picture,
    tile.rank && h("span.ps-rank", {}, tile.rank),
    h("span.ps-play"),
    hasAnswer && h("span.ps-answer", { "data-same": tile.answer }, tile.answer ? "✓ same person" : "someone else"),
  );
  const name = [tile.rank && `Rank ${tile.rank}`, tile.outside || `clip ${tile.clip}`, tile.caption].filter(Boolean).join(", ");
  const caption = tile.via
    ? button("ps-caption", "via", `Play clip ${tile.via.clip}, which links this one to the person (V)`, tile.caption, tile.via.poster.byteLength > 0 && posterImage(tile.via.poster))
    : tile.caption !== undefined && h("div.ps-caption", {}, tile.caption);
  return h(
    "div.ps-tile",
    { role: "listitem", tabindex: -1, "data-clip": tile.clip, "data-via": tile.via?.clip, "data-name": name, "aria-label": name },
    poster,
    tile.bars && h("div.ps-bars", {}, ...Object.entries(tile.bars).flatMap(([name, score]) => drawBar(name, score, colours[name]))),
    caption,
    markable &&
      h("div.ps-toggles", {}, button("ps-yes", "yes", "Relevant (Y)", "✓"), button("ps-no", "no", "Not relevant (N)", "✕")),
    pickLabel && button("ps-pick", "pick", pickLabel, pickLabel),
  );
}

function drawBar(modality, score, colour) {
  const bar =
    typeof score === "string"
      ? h("span.ps-missing", {}, score)
      : h(
          "span.ps-bar",
          { role: "meter", "aria-label": modality, "aria-valuemax": 1, "aria-valuenow": score, title: score.toFixed(2) },
          h("span", { style: `width: ${100 * score}%; background: ${colour}` }),
        );
  return [h("span.ps-modality", { title: modality }, modality), bar];
}

/** What fills the square of any tile or card: the poster, or some words in its place. */
export function drawPicture(poster, otherwise = "no picture") {
  return poster?.byteLength ? posterImage(poster) : h("span.ps-faceless", {}, otherwise);
}

/** In the address itself: a blob would cost two calls to the browser's main process for each poster. */
function posterImage({ buffer, byteOffset, byteLength }) {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  const text = bytes.toBase64?.() ?? btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return h("img", { src: `data:image/jpeg;base64,${text}`, alt: "", draggable: false });
}

export function showMark(element, mark) {
  const words = mark === undefined ? "unmarked" : mark ? "relevant" : "not relevant";
  element.dataset.mark = words;
  element.setAttribute("aria-label", `${element.dataset.name}, ${words}`);
  element.querySelector(".ps-yes").setAttribute("aria-pressed", mark === true);
  element.querySelector(".ps-no").setAttribute("aria-pressed", mark === false);
}
