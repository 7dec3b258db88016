function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function render({ model, el }) {
  el.classList.add("ps-figure", "ps-pictures");
  const [title, note, row] = ["title", "note", "row"].map((part) => add(el, "div", { className: `ps-figure-${part}` }));

  // Tiles are kept and refilled, so that a slider does not make the page jump or the focus get lost.
  function tile(place) {
    if (row.children[place]) return row.children[place];
    const figure = add(row, "figure");
    const image = add(figure, "img");
    image.onload = () => {
      const sharp = !model.get("smooth") && image.naturalHeight * 1.5 <= model.get("height");
      image.style.imageRendering = sharp ? "pixelated" : "auto";
      image.style.width = `${(model.get("height") * image.naturalWidth) / image.naturalHeight}px`;
    };
    add(figure, "figcaption");
    figure.onclick = () => model.get("pickable") && model.send({ place });
    figure.onkeydown = (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      figure.click();
    };
    return figure;
  }

  function draw() {
    [title.textContent, note.textContent] = [model.get("title"), model.get("note")];
    const pictures = model.get("pictures");
    for (const image of row.querySelectorAll("img")) URL.revokeObjectURL(image.src);
    while (row.children.length > pictures.length) row.lastChild.remove();
    pictures.forEach(({ data, caption, chosen }, place) => {
      const figure = tile(place);
      const [image, text] = figure.children;
      image.hidden = !data.byteLength;
      if (data.byteLength) image.src = URL.createObjectURL(new Blob([data]));
      image.alt = text.textContent = caption;
      figure.classList.toggle("chosen", chosen);
      if (!model.get("pickable")) return;
      Object.assign(figure, { tabIndex: 0, role: "button", ariaPressed: chosen }).dataset.lmSuppressShortcuts = "true";
    });
  }

  for (const name of ["pictures", "title", "note", "pickable"]) model.on(`change:${name}`, draw);
  draw();
}

export default { render };
