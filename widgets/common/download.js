import { blobUrl, errorBox, follow, h, request } from "./dom.js";

export default {
  render({ model, el }) {
    let waiting = false; // only the view that was pressed saves, if the widget is shown twice
    const onclick = () => {
      waiting = true;
      request(model, "download");
    };
    const button = h("button.ps-button", { onclick });
    follow(model, ["label"], () => button.replaceChildren(h("span", { "aria-hidden": true }, "↓ "), model.get("label")));
    model.on("msg:custom", ({ filename }, [content]) => {
      if (!waiting) return;
      waiting = false;
      const href = blobUrl(content, "application/octet-stream");
      h("a", { href, download: filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    el.append(button, errorBox(model));
  },
};
