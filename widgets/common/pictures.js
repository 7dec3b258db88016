import { blobUrl, follow, h } from "./dom.js";
import { figureCard } from "./figure.js";

function render({ model, el }) {
  const row = h("div.ps-figure-row");
  const [title, note] = figureCard(el, "ps-pictures", row);

  function tile(place) {
    const onload = ({ target: image }) => {
      const sharp = image.naturalHeight * 1.5 <= model.get("height");
      image.style.imageRendering = sharp ? "pixelated" : "auto";
      image.style.width = `${(model.get("height") * image.naturalWidth) / image.naturalHeight}px`;
    };
    const onclick = () => model.send({ place });
    return h(...(model.get("pickable") ? ["button", { onclick }] : ["figure", {}]), h("img", { onload }), h("figcaption"));
  }

  model.on("change:pickable", () => row.replaceChildren());
  // Tiles are kept and refilled, so that a slider neither makes the page jump nor loses the focus.
  follow(model, ["pictures", "title", "note", "pickable"], () => {
    [title.textContent, note.textContent] = [model.get("title"), model.get("note")];
    const pictures = model.get("pictures");
    for (const image of row.querySelectorAll("img")) URL.revokeObjectURL(image.src);
    while (row.children.length > pictures.length) row.lastChild.remove();
    pictures.forEach(({ data, caption, chosen }, place) => {
      const figure = row.children[place] ?? row.appendChild(tile(place));
      const [image, text] = figure.children;
      image.hidden = !data.byteLength;
      if (data.byteLength) image.src = blobUrl(data);
      image.alt = text.textContent = caption;
      figure.ariaCurrent = chosen;
    });
  });
}

export default { render };
