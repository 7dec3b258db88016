import { follow } from "../common/dom.js";

function render({ model, el }) {
  el.style.display = "none";
  let timer; // browsers limit how often the address may change, and a slider sends many values
  follow(model, ["state"], () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const address = new URL(location);
      address.searchParams.delete("token");
      address.searchParams.set("state", model.get("state"));
      history.replaceState(null, "", address);
    }, 200);
  });
}

export default { render };
