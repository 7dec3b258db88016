import { follow } from "./dom.js";
import { promptly } from "./history.js";

function render({ model, el }) {
  el.style.display = "none";
  function write() {
    const address = new URL(location);
    address.searchParams.delete("token");
    if (model.get("state")) address.searchParams.set("state", model.get("state"));
    history.replaceState(null, "", address);
  }
  follow(model, ["state"], promptly(write));
}

export default { render };
