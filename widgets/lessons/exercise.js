import { follow, h } from "../common/dom.js";

export default {
  render({ model, el }) {
    const box = h("div.ps-verdict", { role: "status" });
    follow(model, ["said"], () => {
      const { right, text } = model.get("said");
      box.dataset.right = right;
      box.replaceChildren(...(right === null ? [] : [h("strong", {}, right ? "✓ Right. " : "✕ Not yet. "), text]));
    });
    el.append(box);
  },
};
