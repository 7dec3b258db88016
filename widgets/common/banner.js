import { errorBox } from "./dom.js";

export default {
  render({ model, el }) {
    el.append(errorBox(model));
  },
};
