import { blobUrl, follow, h } from "../common/dom.js";

// A ranking as a row of tiles. Dragging a tile, or the arrow keys on it, move it to another rank.
function render({ model, el }) {
  const list = h("ol.ps-reorder", { "aria-label": "The ranking, best first. Arrow keys move the focused clip." });
  const spoken = h("div.ps-reorder-spoken", { "aria-live": "polite" });
  el.append(list, spoken);
  let tiles = [];
  let order = [];

  function arrange(next) {
    order = next;
    const focused = document.activeElement;
    if (order.some((item, rank) => list.children[rank] !== tiles[item])) list.replaceChildren(...order.map((item) => tiles[item]));
    order.forEach((item, rank) => {
      tiles[item].firstChild.textContent = rank + 1;
      tiles[item].ariaLabel = `Rank ${rank + 1}, ${tiles[item].dataset.relevant === "true" ? "relevant" : "not relevant"}`;
    });
    if (list.contains(focused)) focused.focus({ preventScroll: true });
  }

  function move(item, rank) {
    if (rank < 0 || rank >= order.length || order[rank] === item) return;
    arrange(order.filter((other) => other !== item).toSpliced(rank, 0, item));
    spoken.textContent = tiles[item].ariaLabel;
    model.set("order", order);
    model.save_changes();
  }

  // The list holds the pointer, since a tile would lose it each time that it moves.
  let dragged = null;
  list.onpointerdown = (event) => {
    const item = tiles.indexOf(event.target.closest("li"));
    if (item < 0) return;
    dragged = item;
    tiles[item].classList.add("dragged");
    tiles[item].focus({ preventScroll: true });
    list.setPointerCapture(event.pointerId);
    event.preventDefault();
  };
  list.onpointermove = ({ clientX, clientY }) => {
    if (dragged !== null) move(dragged, [...list.children].indexOf(el.ownerDocument.elementFromPoint(clientX, clientY)?.closest("li")));
  };
  list.onlostpointercapture = () => {
    tiles[dragged]?.classList.remove("dragged");
    dragged = null;
  };

  function tile({ poster, relevant }, item) {
    const onkeydown = (event) => {
      const rank = order.indexOf(item);
      const to = { ArrowLeft: rank - 1, ArrowUp: rank - 1, ArrowRight: rank + 1, ArrowDown: rank + 1, Home: 0, End: order.length - 1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      move(item, to);
    };
    const picture = poster.byteLength ? h("img", { src: blobUrl(poster, "image/jpeg"), alt: "", draggable: false }) : h("div");
    return h("li", { tabindex: 0, "data-relevant": relevant, onkeydown }, h("b"), picture, h("span", {}, relevant ? "✓ relevant" : "✗ other"));
  }

  tiles = model.get("items").map(tile);
  follow(model, ["order"], () => arrange(model.get("order")));
}

export default { render };
