import { h, request } from "./dom.js";

const CHUNK = 2 ** 21;

function render({ model, el }) {
  const multiple = model.get("multiple"), folder = model.get("takes_folder");
  const megabytes = (bytes) => `${Number((bytes / 1e6).toFixed(1))} MB`;
  const limit = megabytes(model.get("limit"));
  const idle = multiple ? `or drop them here. Up to ${limit} in all.` : "";
  const input = h("input", { type: "file", hidden: "", accept: model.get("accept"), onchange: () => send([...input.files]) });
  [input.multiple, input.webkitdirectory] = [multiple, folder];
  const button = h("button.ps-button", { onclick: () => input.click() }, model.get("label"));
  const status = h("span.ps-note", { role: "status" }, idle);
  const refusals = h("div.ps-error", { role: "alert" });
  let answered = null;

  async function sendFile(file) {
    for (let offset = 0, more = true; more; offset += CHUNK) {
      const last = offset + CHUNK >= file.size;
      if (multiple || folder) status.textContent = last && multiple ? `Analysing ${file.name}` : `Sending ${file.name}: ${Math.round((100 * offset) / file.size)}%`;
      const chunk = await file.slice(offset, offset + CHUNK).arrayBuffer();
      const answer = new Promise((resolve) => (answered = resolve));
      request(model, "chunk", { name: file.webkitRelativePath || file.name, offset, size: file.size }, [chunk]);
      const { problem, ...reply } = await answer;
      if (problem) return problem;
      more = reply.more;
    }
  }

  async function send(files) {
    if (answered) return;
    const problems = [];
    refusals.textContent = "";
    if (folder) request(model, "begin");
    const isWanted = (file) => model.get("accept").split(",").some((extension) => file.name.toLowerCase().endsWith(extension));
    for (const file of folder ? files.filter(isWanted) : files) {
      const tooLarge = `${file.name} is ${megabytes(file.size)}, over the limit of ${limit}. It was not sent.`;
      problems.push(file.size > model.get("limit") ? tooLarge : await sendFile(file).catch(() => `${file.name} cannot be read.`));
    }
    if (folder) request(model, "end");
    refusals.textContent = problems.filter(Boolean).join("\n");
    status.textContent = idle;
    input.value = "";
    answered = null;
  }

  function ondrop(event) {
    event.preventDefault();
    if (!folder) send([...event.dataTransfer.files].slice(0, multiple ? undefined : 1));
  }

  model.on("msg:custom", (reply) => answered?.(reply));
  el.append(h(multiple ? "div.ps-drop" : "div", { ondrop, ondragover: (event) => event.preventDefault() }, input, button, status), refusals);
}

export default { render };
