function render({ model, el }) {
  el.classList.add("ps-figure", "ps-table");
  const [title, note, scroller] = ["title", "note", "scroller"].map((part) =>
    el.appendChild(Object.assign(document.createElement("div"), { className: `ps-figure-${part}` })),
  );

  function draw() {
    [title.textContent, note.textContent] = [model.get("title"), model.get("note")];
    const { columns, numeric, rows, strong } = model.get("content");
    const action = model.get("action");
    const table = Object.assign(document.createElement("table"), { ariaLabel: model.get("title") });
    const fill = (row, tag, texts) =>
      texts.forEach((textContent, i) => {
        const className = { "✓ yes": "yes", "✗ no": "no" }[textContent] ?? (numeric[i] ? "number" : "");
        row.append(Object.assign(document.createElement(tag), { textContent, className }));
      });
    fill(table.createTHead().insertRow(), "th", action ? [...columns, ""] : columns);
    const body = table.createTBody();
    rows.forEach((texts, place) => {
      const row = body.insertRow();
      row.classList.toggle("strong", strong.includes(place));
      fill(row, "td", texts);
      if (!action) return;
      const button = Object.assign(document.createElement("button"), { textContent: action, ariaLabel: `${action} ${texts[0]}` });
      button.dataset.lmSuppressShortcuts = "true";
      button.onclick = () => model.send({ row: place });
      row.insertCell().append(button);
    });
    const focused = [...scroller.querySelectorAll("button")].indexOf(document.activeElement);
    scroller.replaceChildren(...(rows.length ? [table] : []));
    scroller.querySelectorAll("button")[focused]?.focus();
  }

  for (const name of ["content", "title", "note", "action"]) model.on(`change:${name}`, draw);
  draw();
}

export default { render };
