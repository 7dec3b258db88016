import { follow, h } from "../common/dom.js";

function render({ model, el }) {
  const label = "Copy link";
  const button = h("button.ps-button", { onclick, title: "A link that restores this example, its settings and its marks" }, label);

  async function onclick() {
    try {
      await navigator.clipboard.writeText(address());
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = label), 2000);
    } catch {
      prompt("Copy this link:", address()); // browsers keep the clipboard from a class server, which is plain HTTP
    }
  }

  function address() {
    const fields = new URLSearchParams(model.get("link"));
    for (const [name, value] of new URLSearchParams(location.search)) if (name === "collection" || name === "early") fields.set(name, value);
    return new URL(`?${fields}`, location).href;
  }

  let timer; // browsers limit how often the address may change, and every key press is a mark
  follow(model, ["link"], () => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", address()), 250);
    button.disabled = !/(^|&)(query|name|outside)=[^&]/.test(model.get("link")); // an uploaded example cannot go into a link
  });
  el.append(button);
}

export default { render };
