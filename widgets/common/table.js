import { follow, h } from "./dom.js";
import { figureCard } from "./figure.js";

const VERDICTS = { "✓ yes": "yes", "✗ no": "no" };

function render({ model, el }) {
  const scroller = h("div.ps-figure-scroller");
  const [title, note] = figureCard(el, "ps-table", scroller);

  follow(model, ["content", "title", "note", "action"], () => {
    [title.textContent, note.textContent] = [model.get("title"), model.get("note")];
    const { columns, numeric, rows, strong } = model.get("content");
    const action = model.get("action");
    const cells = (tag, texts) => texts.map((text, i) => h(tag, { class: numeric[i] ? "number" : VERDICTS[text] }, text));
    const body = rows.map((texts, row) => {
      const button = h("button", { "aria-label": `${action} ${texts[0]}`, onclick: () => model.send({ row }) }, action);
      return h("tr", { class: strong.includes(row) ? "strong" : null }, ...cells("td", texts), action && h("td", {}, button));
    });
    const head = h("thead", {}, h("tr", {}, ...cells("th", columns), action && h("th")));
    const focused = [...scroller.querySelectorAll("button")].indexOf(document.activeElement);
    scroller.replaceChildren(rows.length ? h("table", { "aria-label": model.get("title") }, head, h("tbody", {}, ...body)) : "");
    scroller.querySelectorAll("button")[focused]?.focus();
  });
}

export default { render };
