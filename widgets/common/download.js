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
    let chunks = [];
    model.on("msg:custom", ({ filename, first, last }, [chunk]) => {
      if (!waiting) return;
      chunks = [...(first ? [] : chunks), new Blob([chunk])]; // the browser may keep a blob on its disk
      if (!last) return request(model, "more");
      const href = blobUrl(new Blob(chunks), "application/octet-stream");
      [waiting, chunks] = [false, []];
      h("a", { href, download: filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    el.append(button, errorBox(model));
  },
};
